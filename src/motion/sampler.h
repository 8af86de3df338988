// Reads a motion's path in the user's channels.
#pragma once

#include "motion/distribution.h"

typedef struct waza_sampler {
    const waza_motion *motion;
    waza_spline path;
    waza_variance variance;
    double *latent; // [2, latents]
} waza_sampler;

enum { WAZA_SAMPLE_SAFELY = 1, WAZA_SAMPLE_VARIANCE = 2 }; // the first refuses a path that breaks its limits

waza_status waza_sampler_init(waza_sampler *sampler, const waza_motion *motion, int flags, waza_arena *arena,
                              waza_error *err);
// Each result is [channels], or NULL.
void waza_sampler_at(const waza_sampler *sampler, double fraction, double *position, double *velocity,
                     double *variance);
