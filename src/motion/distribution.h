// How much a ProMP's path varies.
#pragma once

#include "motion/model.h"

// L latents, W weights, R the rank.
typedef struct waza_variance {
    const waza_motion *motion;
    waza_basis basis;
    waza_spline modes;     // R·L wide: independent deviations of the whole path
    const double **priors; // [L] of [W, W]: what is left of each latent's smooth prior, of unit size
    double *scratch;
} waza_variance;

// Refuses a motion that has no distribution.
waza_status waza_variance_init(waza_variance *variance, const waza_motion *motion, waza_arena *arena, waza_error *err);
// Of each channel, where the mean's latents are `latent`.
void waza_variance_at(const waza_variance *variance, double fraction, const double *latent, double *channels);
