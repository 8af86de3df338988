// What happens to one number, for processors and GPUs alike.
#pragma once

#include "nn/graph.h"

#include <math.h>

#ifdef __CUDACC__
#define WAZA_NN_FORMULA __host__ __device__ static inline
#else
#define WAZA_NN_FORMULA __attribute__((always_inline)) static inline
#endif

#define WAZA_NN_NORM_EPSILON 1e-5F

// WAZA_NN_MAP.
WAZA_NN_FORMULA double waza_nn_apply(const waza_nn_settings *settings, double x) {
    switch (settings->function) {
    case WAZA_NN_AFFINE: return settings->factor * x + settings->term;
    case WAZA_NN_EXP: return exp(x);
    case WAZA_NN_ABS: return fabs(x);
    case WAZA_NN_SIGN: return (x > 0) - (x < 0);
    case WAZA_NN_GELU: return x * erfc(-x * M_SQRT1_2) / 2;
    default: return erfc(-x * M_SQRT1_2) / 2 + x * exp(-x * x / 2) / sqrt(2 * M_PI);
    }
}

// Dropout's mask is a hash of an element's index, so that it is never stored. These take vectors too.
#define WAZA_NN_STIR(bits, shift, factor) (((bits) ^ (bits) >> (shift)) * (factor))
#define WAZA_NN_HASH(index, key)                                                                                       \
    WAZA_NN_STIR(WAZA_NN_STIR((index) * 0x9e3779b1U + (key), 16, 0x21f0aaadU), 15, 0x735a2d97U)

WAZA_NN_FORMULA uint32_t waza_nn_drop_below(float share) {
    return (uint32_t)(share * 0x1p32F);
}

// 0, or the factor on what is kept.
WAZA_NN_FORMULA float waza_nn_mask(size_t index, uint32_t key, float share) {
    return WAZA_NN_HASH((uint32_t)index, key) < waza_nn_drop_below(share) ? 0 : 1 / (1 - share);
}

// The operations from WAZA_NN_ADD to WAZA_NN_DROPOUT.
WAZA_NN_FORMULA float waza_nn_pointwise(waza_nn_op op, const waza_nn_settings *settings, float x, float other,
                                        size_t index, uint32_t key) {
    switch (op) {
    case WAZA_NN_ADD: return x + other;
    case WAZA_NN_MULTIPLY: return x * other;
    case WAZA_NN_RELU: return x < 0 ? 0 : x;
    case WAZA_NN_GATE: return other > 0 ? x : 0;
    case WAZA_NN_DROPOUT: return x * waza_nn_mask(index, key, settings->dropout);
    default: return (float)waza_nn_apply(settings, x);
    }
}

// One step of AdamW for one group of weights.
typedef struct waza_nn_update {
    const float *gradients;
    float *weights, *first, *second, *average;
    float gain1, gain2, epsilon, clip, shrink, stride, root_correction, blend;
} waza_nn_update;

WAZA_NN_FORMULA void waza_nn_update_weight(const waza_nn_update *u, size_t i) {
    const float g = u->clip * u->gradients[i];
    const float m = u->first[i] + u->gain1 * (g - u->first[i]), v = u->second[i] + u->gain2 * (g * g - u->second[i]);
    // A dead unit's moments would fade into denormal numbers, which are slow.
    u->first[i] = fabsf(m) < 1e-30F ? 0 : m, u->second[i] = v < 1e-34F ? 0 : v;
    u->weights[i] = u->shrink * u->weights[i] - u->stride * m / (sqrtf(v) * u->root_correction + u->epsilon);
}

WAZA_NN_FORMULA void waza_nn_update_average(const waza_nn_update *u, size_t i) {
    u->average[i] += u->blend * (u->weights[i] - u->average[i]);
}
