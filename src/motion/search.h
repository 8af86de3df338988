// One refinement, as its solvers see it.
#pragma once

#include "motion/objective.h"
#include "motion/space.h"

typedef struct waza_search {
    const waza_refine_options *options; // with every automatic choice made
    const waza_monitor *monitor;
    waza_space space;
    waza_objective *objective; // NULL where the smooth cost is all there is
    double smooth_weight;      // of the space's cost, beside the objective's
    bool smooth_is_reported;   // otherwise it only keeps the search near its start
    double pin_weight;         // turns a miss of a via-point into the unit of the cost, for the paper's solver
    double *history;           // [iterations + 1] the reported cost after each iteration
} waza_search;

// PI² with smooth noise in the null space of the pins. Moves `point` to the best one found.
waza_status waza_pi2(waza_search *search, double *point, waza_arena *arena, waza_error *err);
// PI² as the paper prints it, from `weights`: white noise, one cost-to-go for all joints, via-points as penalties.
waza_status waza_pi2_paper(waza_search *search, double *weights, waza_arena *arena, waza_error *err);
