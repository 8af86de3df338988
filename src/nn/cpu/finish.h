// The steps that follow a convolution while its results are still in the cache: bias, dropout, residual, ReLU and gate.
#pragma once

#include "nn/cpu/vector.h"

// Each pointer may be NULL.
typedef struct finish {
    const float *bias, *residual, *gate;
    bool relu;
    float dropout;
    uint32_t key;
    float *out;
} finish;

static inline finish finish_of(const waza_nn_task *t) {
    return (finish){t->in[WAZA_NN_BIAS],
                    t->in[WAZA_NN_RESIDUAL],
                    t->in[WAZA_NN_GATED_BY],
                    t->node->relu,
                    t->node->settings.dropout,
                    t->key,
                    t->out};
}

static inline bool has_steps(const finish *f) {
    return f->bias || f->residual || f->gate || f->relu || f->dropout > 0;
}

INLINE floats drop(floats x, size_t index, uint32_t key, float share) {
    static const uint32_t COUNTING[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const words indices = (words)load((const float *)COUNTING) + (uint32_t)index;
    return (floats)((ints)(x * (1 / (1 - share))) & (WAZA_NN_HASH(indices, key) >= waza_nn_drop_below(share)));
}

// Takes `from` [count] to the output from `index` on, where the bias is at `column`.
INLINE void finish_run(const finish *steps, const float *from, size_t index, size_t column, size_t count) {
    const finish f = *steps;
    for (size_t i = 0; i < count; i += LANES) {
        floats x = load(from + i);
        if (f.bias) x += load(f.bias + column + i);
        if (f.dropout > 0) x = drop(x, index + i, f.key, f.dropout);
        if (f.residual) x += load(f.residual + index + i);
        if (f.relu) x = (floats)((ints)x & ~(x < 0)); // a NaN stays one
        if (f.gate) x = (floats)((ints)x & (load(f.gate + index + i) > 0));
        store_some(f.out + index + i, x, count - i);
    }
}
