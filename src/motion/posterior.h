// Bayesian conditioning on a motion's pins.
//
// A deviation of the weights is spreadᵀ·a + deviation·e: `a` is one standard normal vector for all latents, and `e`
// is drawn from the smooth prior for each. Given `a` the latents are independent, so the work is linear in their
// number.
#pragma once

#include "motion/pinning.h"

// L latents, U sites, W weights, R the rank; C of the sites hold a given latent.
typedef struct waza_posterior_latent {
    double *factor;   // [C, C] Cholesky factor of the prior's covariance at its sites
    double *modes;    // [C, R] the spread at its sites, whitened by that factor
    double *miss;     // [C] scratch
    double deviation; // of its prior
} waza_posterior_latent;

typedef struct waza_posterior {
    const waza_motion *motion;
    waza_pinning pinning;
    double *prior; // [W, W]
    double *pull;  // [U, W] rows·prior
    double *gram;  // [U, U] rows·prior·rowsᵀ
    double *shown; // [R, L, U] the spread at each site
    waza_posterior_latent *latents;
    double *evidence;        // [R, R] what the pins tell of `a`
    double *factor;          // [R, R] Cholesky factor of its precision
    double *drive, *amounts; // [R] scratch
} waza_posterior;

static inline double waza_posterior_shown(const waza_posterior *posterior, size_t mode, size_t latent, size_t site) {
    return posterior->shown[(mode * posterior->motion->latents + latent) * posterior->pinning.site_count + site];
}

waza_status waza_posterior_init(waza_posterior *posterior, const waza_motion *motion, const waza_basis *basis,
                                waza_arena *arena, waza_error *err);
// Widens the prior of each latent whose misses lie outside what the demonstrations showed.
void waza_posterior_widen(waza_posterior *posterior);
// Fills in `factor`, with the pins' evidence weighed by `trust`.
void waza_posterior_factor(waza_posterior *posterior, double trust);
// The most probable `a` for `miss` [L, U], in `amounts`. With a `reach` it is kept within that many deviations.
void waza_posterior_infer(waza_posterior *posterior, const double *miss, double reach);
// Adds to `weights` [L, W] the smooth deviation that makes up `miss`, less what `amounts` (if not NULL) explains.
void waza_posterior_correct(waza_posterior *posterior, const double *miss, const double *amounts, double *weights);
// Adds spreadᵀ·amounts to `weights`.
void waza_add_spread(const waza_motion *motion, const double *amounts, double *weights);
