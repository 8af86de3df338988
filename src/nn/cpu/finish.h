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

INLINE floats drop(floats x, size_t index, uint32_t key, float share) {
    static const uint32_t COUNTING[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const words indices = (words)load((const float *)COUNTING) + (uint32_t)index;
    return (floats)((ints)(x * (1 / (1 - share))) & (WAZA_NN_HASH(indices, key) >= waza_nn_drop_below(share)));
}

// A block of results, and its place in the output.
typedef struct results {
    const float *values;
    size_t rows, columns, row_step;
    size_t index, out_step; // of the first, and from row to row, in the output
    size_t column;          // of the first, in the bias
} results;

void finish_rows(const finish *f, const results *r) PER_ISA(finish_rows);
