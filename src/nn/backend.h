// A back end is one table of operations.
#pragma once

#include "nn/graph.h"

// Every tensor that a session lays out may be read this many floats past its end, and so must a trained weight.
enum { WAZA_NN_SLACK = 64 };

typedef struct waza_nn_needs {
    size_t packed;      // floats for the weights in the kernel's own layout
    size_t shared, own; // floats of scratch: for all threads together, and for each
    double flops;       // as really done
    const char *method; // for the profile, where there are several
} waza_nn_needs;

// One node, ready to run.
typedef struct waza_nn_task {
    const waza_nn_node *node;
    const float *in[WAZA_NN_INPUTS];
    float *out, *packed, *shared, *own;
    waza_nn_needs needs;
    int threads, bits;
    uint32_t key; // of this run's dropout mask
} waza_nn_task;

typedef struct waza_nn_kernel {
    void (*run)(const waza_nn_task *task);
    waza_nn_needs (*needs)(const waza_nn_task *task); // optional; no pointer of the task is set yet
    // Fills `packed` from inputs 1 and 2, which `run` then does not read: once if they are constant, else every run.
    void (*pack)(const waza_nn_task *task);
} waza_nn_kernel;

typedef struct waza_nn_backend {
    const char *name;
    // Its convolutions finish with bias, dropout, residual, ReLU and gate, in that order; and its sums with ReLU.
    bool fuses;
    bool has_integers;
    waza_nn_kernel kernels[WAZA_NN_OPS];   // where `run` is NULL, the reference's is used
    double (*peak)(int threads, int bits); // optional: measures the operations a second of its innermost loop
} waza_nn_backend;

extern const waza_nn_backend waza_nn_reference;
// What WAZA_NN_MAP does to one number.
double waza_nn_apply(const waza_nn_settings *settings, double x);
// `name` is "reference"; "cpu" for the best that this processor runs; or one of "avx512", "avx2" and "onednn".
waza_status waza_nn_find_backend(const char *name, const waza_nn_backend **backend, waza_error *err);

// Winograd's transforms work on whole vectors of channels. They magnify rounding, so 8 bits are too few for them.
static inline bool waza_nn_suits_winograd(const waza_nn_window *w) {
    return w->size == 3 && w->stride == 1 && w->channels % 16 == 0 && w->out_channels % 16 == 0;
}

static inline int waza_nn_fewest_bits(const waza_nn_window *w) {
    return waza_nn_suits_winograd(w) ? 16 : 8;
}

// Dropout's mask is a hash of an element's index, so that it is never stored. These take vectors too.
#define WAZA_NN_STIR(bits, shift, factor) (((bits) ^ (bits) >> (shift)) * (factor))
#define WAZA_NN_HASH(index, key)                                                                                       \
    WAZA_NN_STIR(WAZA_NN_STIR((index) * 0x9e3779b1U + (key), 16, 0x21f0aaadU), 15, 0x735a2d97U)

static inline uint32_t waza_nn_drop_below(float share) {
    return (uint32_t)(share * 0x1p32);
}

// 0, or the factor on what is kept.
static inline float waza_nn_mask(size_t index, uint32_t key, float share) {
    return WAZA_NN_HASH((uint32_t)index, key) < waza_nn_drop_below(share) ? 0 : 1 / (1 - share);
}

#define WAZA_NN_NORM_EPSILON 1e-5F
