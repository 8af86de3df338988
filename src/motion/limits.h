// Where a path breaks its motion's limits, between samples too.
#pragma once

#include "motion/model.h"

// One peak beyond a limit. Values are derivatives by the fraction, as everywhere in motion/.
typedef struct waza_breach {
    const waza_track *track;
    size_t order;
    double side; // +1 above, −1 below
    double fraction, value, bound;
} waza_breach;

typedef struct waza_breaches {
    waza_breach *items;
    size_t count;
} waza_breaches;

// The bound on that side of that derivative; infinite if there is none.
double waza_bound(const waza_motion *motion, const waza_track *track, size_t order, double side);
bool waza_has_limits(const waza_motion *motion);
// Looks at the first `orders` derivatives.
waza_status waza_find_breaches(const waza_motion *motion, const waza_spline *path, size_t orders, waza_arena *arena,
                               waza_breaches *breaches, waza_error *err);
// WAZA_OK if there are none; otherwise the worst, after `lead`, as WAZA_ERR_INFEASIBLE.
waza_status waza_refuse_breaches(const waza_motion *motion, const waza_breaches *breaches, const char *lead,
                                 waza_error *err);
// The motion's path, if that keeps its limits.
waza_status waza_safe_path(const waza_motion *motion, waza_arena *arena, waza_spline *path, waza_error *err);
