// Where a graph's tensors lie: in this process's memory, or on a GPU.
#pragma once

#include "nn/backend.h"

// Chooses the graph's back end, unless it has one. waza_nn_prepare() calls it; call it earlier to place trained
// weights.
waza_status waza_nn_open(waza_nn_graph *graph, const char *backend, waza_error *err);
// Zeroed, and gone with the graph. On a GPU, only kernels and waza_nn_copy() may touch it. NULL if memory ran out.
float *waza_nn_allocate(waza_nn_graph *graph, size_t floats);
// From, to or within such memory. `from` is free again, and `to` filled, when it returns.
void waza_nn_copy(const waza_nn_graph *graph, float *to, const float *from, size_t floats);
// Waits for the device, and reports the first thing that has gone wrong on it.
waza_status waza_nn_wait(const waza_nn_graph *graph, waza_error *err);

// self_check.c. Fails unless a small forward and backward pass on `backend` agrees with the processor's.
waza_status waza_nn_self_check(const char *backend, bool rough, waza_error *err);
// waza_nn_open(), and on a GPU that check too, at the graph's precision.
waza_status waza_nn_open_checked(waza_nn_graph *graph, const char *backend, waza_error *err);
