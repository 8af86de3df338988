// A motion's via-points, start and goal as linear conditions on its weights.
#pragma once

#include "motion/model.h"

// The sites that every latent is held at. A DMP's next one is its goal parameter.
enum { WAZA_SITE_START, WAZA_SITE_START_VELOCITY, WAZA_SITE_GOAL, WAZA_SITE_GOAL_VELOCITY, WAZA_END_SITES };

// A time and an order at which some latents are held.
typedef struct waza_site {
    double fraction;
    size_t order;
} waza_site;

// L latents, U sites, W weights.
typedef struct waza_pinning {
    waza_site *sites;
    size_t site_count;
    double *rows;   // [U, W]
    size_t *counts; // [L] how many sites hold each latent
    size_t *held;   // [L, U] which ones
    double *miss;   // [L, U] wanted, less the present path; 0 at an end that keeps its place
} waza_pinning;

static inline bool waza_same_moment(double a, double b) {
    return a - b < 1e-9 && b - a < 1e-9;
}

// What makes a miss there comparable with one of position: a velocity counts for a tenth of the motion.
static inline double waza_site_as_distance(waza_site site) {
    return site.order ? 0.1 : 1;
}

waza_status waza_pinning_init(waza_pinning *pinning, const waza_motion *motion, const waza_basis *basis,
                              waza_arena *arena, waza_error *err);
// Sets what a site that holds the latent should come to.
void waza_pinning_aim(waza_pinning *pinning, const waza_motion *motion, size_t latent, size_t site, double value);
// Whether the same sites hold both latents, which can then share work.
bool waza_held_alike(const waza_pinning *pinning, size_t a, size_t b);
// The largest miss of a position via-point by `weights`.
double waza_via_error(const waza_motion *motion, const waza_basis *basis, const double *weights);
