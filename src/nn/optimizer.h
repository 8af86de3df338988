// AdamW over weights that lie end to end, with clipping, a schedule and a running average of the weights.
#pragma once

#include "nn/device.h"

#include <waza/policy.h>

// A run of weights with one learning rate and decay.
typedef struct waza_nn_group {
    size_t start, count;
    double rate, decay;
} waza_nn_group;

typedef struct waza_nn_optimizer {
    waza_optimizer_options options;
    const waza_nn_graph *graph; // on whose device the arrays lie
    const waza_nn_group *groups;
    size_t group_count, size, steps;
    float *weights, *gradients; // [size] for the caller to fill in; both may be read WAZA_NN_SLACK past their ends
    float *first, *second;      // the moments
    float *average;             // NULL without averaging
} waza_nn_optimizer;

// `groups` is borrowed, and `graph` is open.
waza_status waza_nn_optimizer_init(waza_nn_optimizer *optimizer, const waza_optimizer_options *options,
                                   const waza_nn_group *groups, size_t group_count, waza_nn_graph *graph,
                                   waza_error *err);
// The factor on every learning rate at the next step.
double waza_nn_schedule(const waza_nn_optimizer *optimizer);
// Returns the gradient's norm before clipping. If that is not finite, nothing is changed.
double waza_nn_optimizer_step(waza_nn_optimizer *optimizer);
