// The paths that keep a motion's pins, in coordinates where the smooth cost is a plain sphere:
//
//     cost(point) = base + |point|² + 2·slope·point
//
// For each latent's deviation d from a centre, the smooth cost is ∫ (d″ / scale)² + stay·d² / variance, with the
// demonstrations' variance at each moment. White noise here is smooth noise in the null space of the pins, each latent
// has its own cost, and the optimum is −slope.
#pragma once

#include "motion/pinning.h"

// L latents, W weights.
typedef struct waza_space {
    const waza_motion *motion;
    const waza_basis *basis;
    size_t size;
    size_t *offsets; // [L + 1] where each latent's block of coordinates begins
    double *origin;  // [L, W] the weights at point 0: the motion's present ones
    double *steps;   // [size, W] what each coordinate adds to its latent's weights
    double *slope;   // [size]
    double base;
    double *scale;    // [L]
    double *centre;   // [L, W]
    double *hessians; // [L, W, W] a latent's cost is dᵀ·hessian·d
} waza_space;

// `least_scale` [L] lets latents that hardly moved take part; it may be NULL.
waza_status waza_space_init(waza_space *space, const waza_motion *motion, const waza_basis *basis, const double *centre,
                            const double *least_scale, double stay, waza_arena *arena, waza_error *err);
// `points` [count, size] to `weights` [count, L, W].
void waza_space_weights(const waza_space *space, const double *points, size_t count, double *weights);
// The smooth cost of any weights, whether or not they keep the pins.
double waza_space_cost(const waza_space *space, const double *weights);

// qp.c. Moves `point` to the nearest one whose path keeps the limits of its first `orders` derivatives.
// `rounds`, if not NULL, gains the number of programs solved.
waza_status waza_project_into_limits(const waza_space *space, size_t orders, const waza_monitor *monitor, double *point,
                                     int *rounds, waza_error *err);
