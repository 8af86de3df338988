// The paths that keep a motion's pins, in coordinates where the smooth cost is a plain sphere:
//
//     cost(point) = base + |point|² + 2·slope·point
//
// The smooth cost is the squared acceleration of the deviation from a centre, for each latent in units of its scale,
// plus `stay` times the squared distance from that centre in the metric of the covariance. White noise here is smooth
// noise in the null space of the pins, each block has its own cost, and the optimum is −slope.
#pragma once

#include "motion/pinning.h"

// L latents, W weights, R modes: the rank, or 0 if `stay` is.
typedef struct waza_space {
    const waza_motion *motion;
    const waza_basis *basis;
    size_t size, modes;
    size_t *offsets;    // [L + 2] a block for each latent, then one for the demonstrations' modes of variation
    double *origin;     // [L, W] the weights at point 0: the motion's present ones
    double *steps;      // [offsets[L], W] what each coordinate of a latent's block adds to its weights
    double *mode_steps; // [R, L, W] the same for the last block
    double *slope;      // [size]
    double base;
    double *scale; // [L]

    // For waza_space_cost().
    const double *centre;
    double stay;
    double *roughness, *stiffness; // [W, W] the acceleration's Gram matrix; the prior's inverse
    double *mode_pull;             // [L, R, W]
    double *mode_factor;           // [R, R]
    double *scratch;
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
