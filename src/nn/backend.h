// A back end is one table of operations.
#pragma once

#include "nn/formulas.h"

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
    uint32_t key;         // of this run's dropout mask
    const uint32_t *keys; // on a GPU instead: every mask's, by its salt
} waza_nn_task;

typedef struct waza_nn_kernel {
    void (*run)(const waza_nn_task *task);
    waza_nn_needs (*needs)(const waza_nn_task *task); // optional; no pointer of the task is set yet
    // Fills `packed` from inputs 1 and 2, which `run` then does not read: once if they are constant, else every run.
    void (*pack)(const waza_nn_task *task);
} waza_nn_kernel;

// What a back end with memory and a queue of its own adds. Work is queued in order, and its first fault sticks.
typedef struct waza_nn_driver {
    void *(*open)(void); // NULL if memory ran out
    void (*close)(void *device);
    void *(*allocate)(void *device, size_t bytes, bool on_host); // zeroed, and freed by `close`; NULL after a fault
    void (*copy)(void *device, void *to, const void *from, size_t bytes);
    // Does what `queue(work)` queues, which must be the same at every call.
    void (*repeat)(void *device, void (*queue)(const void *work), const void *work);
    const char *(*wait)(void *device); // the fault, or NULL
    double (*sum_of_squares)(void *device, const float *x, size_t count);
    void (*update)(void *device, const waza_nn_update *update, size_t start, size_t count);
} waza_nn_driver;

typedef struct waza_nn_backend {
    const char *name;
    // Its convolutions finish with bias, dropout, residual, ReLU and gate, in that order; and its sums with ReLU.
    bool fuses;
    bool has_integers;
    waza_nn_kernel kernels[WAZA_NN_OPS];   // where `run` is NULL, the reference's is used
    double (*peak)(int threads, int bits); // optional: measures the operations a second of its innermost loop
    const waza_nn_driver *driver;          // NULL on the processor; with one, every kernel is its own
} waza_nn_backend;

extern const waza_nn_backend waza_nn_reference;
// `name` is "reference"; "cpu" for the best that this processor runs; or one of "avx512", "avx2", "onednn" and "cuda".
waza_status waza_nn_find_backend(const char *name, const waza_nn_backend **backend, waza_error *err);

// Winograd's transforms work on whole vectors of channels. They magnify rounding, so 8 bits are too few for them.
static inline bool waza_nn_suits_winograd(const waza_nn_window *w) {
    return w->size == 3 && w->stride == 1 && w->channels % 16 == 0 && w->out_channels % 16 == 0;
}

static inline int waza_nn_fewest_bits(const waza_nn_window *w) {
    return waza_nn_suits_winograd(w) ? 16 : 8;
}
