// A graph made ready to run: constants folded, weights packed, and every tensor given a place in one block of memory.
#pragma once

#include "nn/device.h"

#include <jansson.h>

typedef struct waza_nn_session {
    const waza_nn_graph *graph;
    uint32_t *keys, *device_keys; // of dropout's masks, by salt; only for a GPU
    struct waza_nn_step *steps;
    size_t step_count;
    int threads;
} waza_nn_session;

// The session lives in the graph's arena, and the graph may not be changed afterwards. From then on each input and
// kept node has its `data`. Inputs keep their values from one run to the next.
waza_status waza_nn_prepare(waza_nn_graph *graph, const char *backend, waza_nn_session *session, waza_error *err);
// Allocates nothing. `seed` chooses dropout's masks. Only a GPU can fail.
waza_status waza_nn_run(const waza_nn_session *session, uint64_t seed, waza_error *err);
// Runs it `runs` times, and gives each step's least time and its speed. NULL if memory ran out.
json_t *waza_nn_profile(const waza_nn_session *session, int runs);
