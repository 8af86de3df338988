// Operations in which each number of the result comes from one place.
#include "nn/cuda/cuda.cuh"

static void zeros(const waza_nn_task *t) {
    float *out = t->out;
    each(gpu_of(t), t->node->size, [=] __device__(unsigned i) { out[i] = 0; });
}

template <waza_nn_op OP> static void pointwise(const waza_nn_task *t) {
    const waza_nn_settings settings = t->node->settings;
    const float *x = t->in[0], *other = t->in[1];
    const uint32_t *key = t->keys + settings.salt;
    const unsigned period = other ? t->node->in[1]->size : 1;
    const bool relu = t->node->relu;
    float *out = t->out;
    each(gpu_of(t), t->node->size, [=] __device__(unsigned i) {
        const float y = waza_nn_pointwise(OP, &settings, x[i], other ? other[i % period] : 0, i, *key);
        out[i] = relu && y < 0 ? 0 : y;
    });
}

void finish(const waza_nn_task *t) {
    const float *bias = t->in[WAZA_NN_BIAS], *residual = t->in[WAZA_NN_RESIDUAL], *gate = t->in[WAZA_NN_GATED_BY];
    const float dropout = t->node->settings.dropout;
    const uint32_t *key = t->keys + t->node->settings.salt;
    const unsigned columns = t->node->settings.window.out_channels;
    const bool relu = t->node->relu;
    float *out = t->out;
    if (!bias && !residual && !gate && !relu && dropout == 0) return;
    each(gpu_of(t), t->node->size, [=] __device__(unsigned i) {
        const float added = residual ? residual[i] : 0, opening = gate ? gate[i] : 1;
        float y = out[i] + (bias ? bias[i % columns] : 0);
        if (dropout > 0) y *= waza_nn_mask(i, *key, dropout);
        y += added;
        out[i] = (relu && y < 0) || !(opening > 0) ? 0 : y;
    });
}

static void join(const waza_nn_task *t) {
    const waza_nn_span s = t->node->settings.span;
    const float *a = t->in[0], *b = t->in[1];
    float *out = t->out;
    each(gpu_of(t), t->node->size, [=] __device__(unsigned i) {
        const unsigned row = i / unsigned(s.length), at = i % unsigned(s.length);
        out[i] = at < s.start ? a[row * s.start + at] : b[row * s.count + at - s.start];
    });
}

static void slice(const waza_nn_task *t) {
    const waza_nn_span s = t->node->settings.span;
    const float *x = t->in[0];
    float *out = t->out;
    each(gpu_of(t), t->node->size, [=] __device__(unsigned i) {
        out[i] = x[i / unsigned(s.count) * s.length + s.start + i % unsigned(s.count)];
    });
}

void add_pointwise(waza_nn_kernel *kernels) {
    kernels[WAZA_NN_ZEROS].run = zeros;
    kernels[WAZA_NN_ADD].run = pointwise<WAZA_NN_ADD>;
    kernels[WAZA_NN_MULTIPLY].run = pointwise<WAZA_NN_MULTIPLY>;
    kernels[WAZA_NN_MAP].run = pointwise<WAZA_NN_MAP>;
    kernels[WAZA_NN_RELU].run = pointwise<WAZA_NN_RELU>;
    kernels[WAZA_NN_GATE].run = pointwise<WAZA_NN_GATE>;
    kernels[WAZA_NN_DROPOUT].run = pointwise<WAZA_NN_DROPOUT>;
    kernels[WAZA_NN_JOIN].run = join;
    kernels[WAZA_NN_SLICE].run = slice;
}
