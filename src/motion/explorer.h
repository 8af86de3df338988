// The perturbations that PI² tries, and what steers them.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/random.h"

#include <waza/motion.h>

// K roll-outs, N coordinates.
typedef struct waza_explorer {
    waza_exploration kind;
    size_t size, rollouts;
    waza_random random;
    double *white;                   // [K, N] standard normal
    double *noise;                   // [K, N] the same, steered; each coordinate starts with unit variance
    double *shape, *weighted, *odds; // covariance adaptation: [N, N], where noise = shape·white; [K, N]; [K]
    struct waza_kcca *kcca;
} waza_explorer;

// `offsets` [joints + 1] divides the coordinates among the joints.
waza_status waza_explorer_init(waza_explorer *explorer, waza_exploration kind, size_t size, const size_t *offsets,
                               size_t joints, const waza_refine_options *options, waza_arena *arena, waza_error *err);
void waza_explorer_draw(waza_explorer *explorer);
// Learns from the whole cost [K] of each roll-out just drawn.
void waza_explorer_learn(waza_explorer *explorer, const double *costs);

// softmax(−costs / λ), with λ set by the gap from the best cost to the median so that an outlier cannot flatten it.
// Returns the number of roll-outs that effectively count.
double waza_softmin(const double *costs, size_t count, double *odds);
