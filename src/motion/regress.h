// Fits normalised Gaussians to each demonstration.
#pragma once

#include "motion/aligned.h"

// Gives `*weights` [demonstrations, latents, kernels]. Each fit passes through its demonstration's first and last
// sample.
waza_status waza_regress(const waza_aligned *aligned, size_t latents, const waza_basis *basis,
                         const waza_motion_options *options, waza_arena *arena, double **weights, waza_error *err);
