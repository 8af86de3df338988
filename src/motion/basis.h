// A ProMP and a DMP are both linear in their weights: path(fraction) = row(fraction) · weights.
// The constants behind these rows are part of the skill file's format.
#pragma once

#include "base/error.h"
#include "motion/spline.h"

enum { WAZA_MIN_KERNELS = 8, WAZA_MAX_KERNELS = 400 };

// A DMP's weights are those of its forcing term, then these.
enum { WAZA_DMP_START, WAZA_DMP_START_VELOCITY, WAZA_DMP_GOAL, WAZA_DMP_EXTRAS };

// y'' = STIFFNESS·(goal − y − (goal − start)·x + forcing) − DAMPING·y', with x = exp(−DECAY·fraction).
// The forcing term is not scaled by goal − start, which is what mirrors or blows up the classic form.
#define WAZA_DMP_STIFFNESS 156.25
#define WAZA_DMP_DAMPING 25.0
#define WAZA_DMP_DECAY 4.0

typedef struct waza_basis_shape {
    bool dynamic; // a DMP
    size_t kernels;
    double end; // the fraction at which the phase reaches 1
} waza_basis_shape;

typedef struct waza_basis {
    waza_basis_shape shape;
    size_t size;          // weights for each latent
    double margin, width; // in spacings: how far the centres reach past the ends, and the Gaussians' deviation
    double spacing;       // in phase
    double prior_length;  // how far, in phase, a deviation is felt along the path
    waza_spline response; // a DMP's path for each unit weight
} waza_basis;

static inline size_t waza_basis_size(waza_basis_shape shape) {
    return shape.kernels + (shape.dynamic ? WAZA_DMP_EXTRAS : 0);
}

waza_status waza_basis_init(waza_basis *basis, waza_basis_shape shape, waza_arena *arena, waza_error *err);
// The normalised Gaussians and their first `orders` − 1 derivatives, [orders, kernels].
void waza_basis_kernels(const waza_basis *basis, double fraction, size_t orders, double *rows);
// What each weight adds to a DMP's forcing term, [kernels]. `gate` gets the factor on each Gaussian, if not NULL.
void waza_basis_forcing(const waza_basis *basis, double fraction, double *row, double *gate);
// [WAZA_ORDERS, size]
void waza_basis_rows(const waza_basis *basis, double fraction, double *rows);
// The rows at `count` evenly spaced fractions from 0 to 1: [WAZA_ORDERS, count, size]. NULL if the arena failed.
double *waza_basis_grid(const waza_basis *basis, size_t count, waza_arena *arena);
// The paths of `weights` [count, size], as one spline that is `count` wide.
waza_status waza_basis_paths(const waza_basis *basis, const double *weights, size_t count, waza_arena *arena,
                             waza_spline *paths, waza_error *err);
// The covariance of smooth deviations of unit size, [size, size]. NULL if the arena failed.
double *waza_basis_prior(const waza_basis *basis, waza_arena *arena);
