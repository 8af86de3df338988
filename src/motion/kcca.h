// Kernel canonical correlation analysis of the best recent perturbations: one joint's noise is drawn freely, and
// leads that of the joints which went with it.
#pragma once

#include "base/arena.h"

typedef struct waza_kcca waza_kcca;

// `offsets` [joints + 1] must outlive it. Check the arena afterwards.
waza_kcca *waza_kcca_create(const size_t *offsets, size_t joints, size_t size, size_t rollouts, waza_arena *arena);
// Keeps the best of `noise` [rollouts, size].
void waza_kcca_remember(waza_kcca *kcca, const double *noise, const double *costs);
// Mixes into white `noise` what the leading joint predicts of the others. The lead passes on with each call.
void waza_kcca_steer(waza_kcca *kcca, double *noise);
