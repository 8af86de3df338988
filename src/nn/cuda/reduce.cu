// Sums, pools and norms. None uses atomic additions, so every run gives the same bytes.
#include "nn/cuda/cuda.cuh"

static size_t parts_of_sum(const waza_nn_node *node) {
    return size_t(sqrt(double(node->in[0]->size / node->size)));
}

static waza_nn_needs sum_needs(const waza_nn_task *t) {
    waza_nn_needs needs = {};
    needs.shared = parts_of_sum(t->node) * t->node->size;
    return needs;
}

static void add_repeats(gpu &g, const float *x, size_t total, float *out, size_t size) {
    each(g, size, [=] __device__(unsigned i) {
        float sum = 0;
#pragma unroll 8
        for (size_t j = i; j < total; j += size) sum += x[j];
        out[i] = sum;
    });
}

static void sum(const waza_nn_task *t) {
    const size_t partial = parts_of_sum(t->node) * t->node->size;
    add_repeats(gpu_of(t), t->in[0], t->node->in[0]->size, t->shared, partial);
    add_repeats(gpu_of(t), t->shared, partial, t->out, t->node->size);
}

struct place {
    int image, y, x, channel;
};

__device__ static place place_of(unsigned i, unsigned height, unsigned width, unsigned channels) {
    const unsigned pixel = i / channels;
    return {int(pixel / width / height), int(pixel / width % height), int(pixel % width), int(i % channels)};
}

static void pool(const waza_nn_task *t) {
    const waza_nn_window w = t->node->settings.window;
    const int size = w.size, stride = w.stride, height = w.height, width = w.width;
    const bool chooses = t->node->op == WAZA_NN_POOL_CHOICE;
    const float *in = t->in[0];
    float *out = t->out;
    each(gpu_of(t), t->node->size, [=] __device__(unsigned i) {
        const place p = place_of(i, w.out_height, w.out_width, w.channels);
        const int top = p.y * stride - size / 2, left = p.x * stride - size / 2;
        float best = -INFINITY;
        int choice = 0;
        for (int y = max(top, 0); y < min(top + size, height); y++)
            for (int x = max(left, 0); x < min(left + size, width); x++) {
                const float value = in[((p.image * height + y) * width + x) * w.channels + p.channel];
                if (value > best || isnan(value)) best = value, choice = (y - top) * size + x - left;
            }
        out[i] = chooses ? choice : best;
    });
}

// Each input gathers from the windows that chose it.
static void pool_gradient(const waza_nn_task *t) {
    const waza_nn_window w = t->node->settings.window;
    const int size = w.size, stride = w.stride, height = w.out_height, width = w.out_width;
    const float *slopes = t->in[0], *choices = t->in[1];
    float *out = t->out;
    each(gpu_of(t), t->node->size, [=] __device__(unsigned i) {
        const place p = place_of(i, w.height, w.width, w.channels);
        const int down = p.y + size / 2, across = p.x + size / 2;
        float sum = 0;
        for (int y = min(down / stride, height - 1); y >= 0 && down - y * stride < size; y--)
            for (int x = min(across / stride, width - 1); x >= 0 && across - x * stride < size; x--) {
                const size_t at = ((p.image * height + y) * width + x) * w.channels + p.channel;
                if (choices[at] == (down - y * stride) * size + across - x * stride) sum += slopes[at];
            }
        out[i] = sum;
    });
}

// A warp takes a row. Input 2 is the bias; for the gradient, the slope.
static void norm_rows(const waza_nn_task *t) {
    const unsigned length = t->node->settings.span.length;
    const bool forward = t->node->op == WAZA_NN_NORM;
    const float *in = t->in[0], *weight = t->in[1], *third = t->in[2];
    float *out = t->out;
    each(gpu_of(t), t->node->size / length * WARP, [=] __device__(unsigned thread) {
        const size_t at = size_t(thread / WARP) * length;
        const unsigned lane = thread % WARP;
        const float *x = in + at;
        float mean = 0, variance = 0, pull = 0, twist = 0;
        for (unsigned i = lane; i < length; i += WARP) mean += x[i];
        mean = warp_sum(mean) / length;
        for (unsigned i = lane; i < length; i += WARP) variance += (x[i] - mean) * (x[i] - mean);
        const float inverse = rsqrtf(warp_sum(variance) / length + WAZA_NN_NORM_EPSILON);
        for (unsigned i = lane; !forward && i < length; i += WARP) {
            const float slope = third[at + i] * (weight ? weight[i] : 1);
            pull += slope, twist += slope * (x[i] - mean) * inverse;
        }
        pull = warp_sum(pull) / length, twist = warp_sum(twist) / length;
        for (unsigned i = lane; i < length; i += WARP) {
            const float unit = (x[i] - mean) * inverse, factor = weight ? weight[i] : 1;
            out[at + i] = forward ? unit * factor + (third ? third[i] : 0)
                                  : (third[at + i] * factor - pull - unit * twist) * inverse;
        }
    });
}

void add_reductions(waza_nn_kernel *kernels) {
    kernels[WAZA_NN_SUM] = {sum, sum_needs, nullptr};
    kernels[WAZA_NN_POOL].run = kernels[WAZA_NN_POOL_CHOICE].run = pool;
    kernels[WAZA_NN_POOL_GRADIENT].run = pool_gradient;
    kernels[WAZA_NN_NORM].run = kernels[WAZA_NN_NORM_GRADIENT].run = norm_rows;
}
