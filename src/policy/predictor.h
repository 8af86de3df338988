#pragma once

#include "nn/session.h"
#include "policy/act.h"

struct waza_predictor {
    waza_nn_graph graph; // its arena holds everything here
    waza_nn_session session;
    waza_act_network network;
    waza_features features;
};

#define WAZA_BACKEND_CHOICES "cpu|reference|avx512|avx2|onednn|cuda"
extern const char *const waza_backend_names[WAZA_BACKEND_CUDA + 1];

// `bits` is by layer, or NULL for fp32.
waza_status waza_predictor_open(const waza_policy *policy, const json_t *bits, waza_backend backend,
                                waza_predictor **out, waza_error *err);
// How many observations `arrays` holds; `*count` is 0, or what it must be. `found` [features] gets each input's array.
waza_status waza_find_observations(const waza_features *features, const waza_arrays *arrays, size_t *count,
                                   const waza_array **found, waza_error *err);
// Checks and normalises `count` of those observations, from `first`, into the network's inputs.
waza_status waza_feed_observations(const waza_features *features, const waza_array *const *found, size_t first,
                                   size_t count, const waza_act_network *network, waza_error *err);
// Runs it on one of them, which leaves finite actions in `network.actions`.
waza_status waza_predictor_infer(waza_predictor *predictor, const waza_array *const *found, size_t index,
                                 waza_error *err);
