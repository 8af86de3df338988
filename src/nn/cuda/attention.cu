// Attention as products over all heads at once, with a softmax between them.
#include "nn/cuda/cuda.cuh"

// The scratch. Each part is a stack of one matrix for each head, with rows of whole 16 bytes for the tensor cores.
struct stacks {
    matrix queries, keys, values, result, odds, slopes;
    size_t floats = 0;

    stacks(const waza_nn_node *node, const float *start) {
        const waza_nn_heads &h = node->settings.heads;
        auto take = [&](size_t rows, size_t columns) {
            const size_t row = (columns + 3) / 4 * 4;
            const matrix part = {start ? start + floats : nullptr, row, rows * row};
            floats += h.batch * h.count * part.step;
            return part;
        };
        queries = take(h.queries, h.size), result = take(h.queries, h.size);
        keys = take(h.keys, h.size), values = take(h.keys, h.size), odds = take(h.queries, h.keys);
        slopes = take(node->op == WAZA_NN_ATTENTION ? 0 : h.queries, h.keys);
    }
};

static waza_nn_needs needs_of(const waza_nn_task *t) {
    const waza_nn_heads &h = t->node->settings.heads;
    waza_nn_needs needs = {};
    needs.shared = stacks(t->node, nullptr).floats;
    needs.flops = (t->node->op == WAZA_NN_ATTENTION ? 4.0 : 10.0) * h.batch * h.count * h.queries * h.keys * h.size;
    return needs;
}

// Between a tensor [batch, tokens, heads·size] and a stack: from `from` if that is given, else to `to`.
static void exchange(const waza_nn_task *t, matrix stack, const float *from, float *to) {
    const waza_nn_heads &h = t->node->settings.heads;
    const unsigned size = h.size, heads = h.count, tokens = stack.step / stack.row;
    each(gpu_of(t), h.batch * tokens * heads * size, [=] __device__(unsigned i) {
        const unsigned head = i / size % heads, token = i / size / heads % tokens, item = i / size / heads / tokens;
        float *there = const_cast<float *>(stack.values) + (item * heads + head) * stack.step + token * stack.row;
        if (from) there[i % size] = from[i];
        else to[i] = there[i % size];
    });
}

// Turns scores into odds after dropout; and slopes by those, if there are any, into slopes by the scores.
static void softmax(const waza_nn_task *t, const stacks &s) {
    const waza_nn_heads h = t->node->settings.heads;
    const float *all_hidden = t->in[3], dropout = t->node->settings.dropout, scale = 1 / sqrtf(h.size);
    const uint32_t *key = t->keys + t->node->settings.salt;
    const unsigned keys = h.keys, rows_each = h.count * h.queries;
    const matrix all_odds = s.odds, all_slopes = s.slopes;
    each(gpu_of(t), h.batch * rows_each * WARP, [=] __device__(unsigned thread) {
        const unsigned row = thread / WARP, lane = thread % WARP;
        const float *hidden = all_hidden ? all_hidden + row / rows_each * keys : nullptr;
        float *odds = const_cast<float *>(all_odds.values) + row * all_odds.row;
        float *slopes = all_slopes.step ? const_cast<float *>(all_slopes.values) + row * all_slopes.row : nullptr;
        const auto score = [&](unsigned k) { return hidden && hidden[k] != 0 ? -INFINITY : scale * odds[k]; };
        const auto mask = [&](unsigned k) { return dropout > 0 ? waza_nn_mask(row * keys + k, *key, dropout) : 1; };
        float most = -INFINITY, total = 0, mean_slope = 0;
        for (unsigned k = lane; k < keys; k += WARP) most = fmaxf(most, score(k));
        for (unsigned distance = WARP / 2; distance; distance /= 2)
            most = fmaxf(most, __shfl_xor_sync(~0U, most, distance));
        for (unsigned k = lane; k < keys; k += WARP) {
            const float weight = expf(score(k) - most);
            total += weight;
            if (slopes) mean_slope += weight * mask(k) * slopes[k];
        }
        const float inverse = 1 / warp_sum(total);
        mean_slope = warp_sum(mean_slope) * inverse;
        for (unsigned k = lane; k < keys; k += WARP) {
            const float chance = expf(score(k) - most) * inverse, kept = mask(k);
            if (slopes) slopes[k] = scale * chance * (kept * slopes[k] - mean_slope);
            odds[k] = chance * kept;
        }
    });
}

static void attend(const waza_nn_task *t) {
    const waza_nn_heads &h = t->node->settings.heads;
    const stacks s(t->node, t->shared);
    const size_t count = h.batch * h.count;
    exchange(t, s.queries, t->in[0], nullptr), exchange(t, s.keys, t->in[1], nullptr);
    exchange(t, s.values, t->in[2], nullptr);
    multiply(t, s.queries, s.keys.flipped(), s.odds, h.queries, h.keys, h.size, count);
    if (t->node->op == WAZA_NN_ATTENTION) {
        softmax(t, s);
        multiply(t, s.odds, s.values, s.result, h.queries, h.size, h.keys, count);
        return exchange(t, s.result, nullptr, t->out);
    }
    exchange(t, s.result, t->in[4], nullptr);
    multiply(t, s.result, s.values.flipped(), s.slopes, h.queries, h.keys, h.size, count);
    softmax(t, s);
    // Each gradient overwrites a part that is no longer needed.
    multiply(t, s.odds.flipped(), s.result, s.values, h.keys, h.size, h.queries, count);
    multiply(t, s.slopes, s.keys, s.result, h.queries, h.size, h.keys, count);
    multiply(t, s.slopes.flipped(), s.queries, s.keys, h.keys, h.size, h.queries, count);
    float *by_keys = t->out + t->node->in[0]->size;
    exchange(t, s.result, nullptr, t->out), exchange(t, s.keys, nullptr, by_keys);
    exchange(t, s.values, nullptr, by_keys + t->node->in[1]->size);
}

void add_attention(waza_nn_kernel *kernels) {
    kernels[WAZA_NN_ATTENTION] = kernels[WAZA_NN_ATTENTION_GRADIENT] = {attend, needs_of, nullptr};
}
