// The costs that need a roll-out: energy, torque, a callback, obstacles and limits.
#pragma once

#include "motion/joints.h"

// K roll-outs at most, T steps, L latents, J joints, C channels.
typedef struct waza_objective {
    const waza_motion *motion;
    const waza_refine_options *options;
    waza_body body;             // its robot is NULL where none is used
    size_t axes[3], axis_count; // the channels that avoid obstacles where no tool does
    size_t steps;
    double penalty;  // the cost of the deepest breach, lasting the whole motion
    double *grid;    // [WAZA_ORDERS, T, W]
    double *paths;   // [K, L, WAZA_ORDERS, T]
    double *joints;  // [WAZA_ORDERS + 1, K, T, J] the last holds torques
    double *points;  // [K, T, 3]
    double *rollout; // for the callback
    // Results of the last evaluation, [K, T]: what each step adds to the cost, and to the breaches.
    double *task, *breach;
} waza_objective;

waza_status waza_objective_init(waza_objective *objective, const waza_motion *motion, const waza_basis *basis,
                                const waza_robot *robot, const waza_refine_options *options, size_t steps,
                                size_t rollouts, waza_arena *arena, waza_error *err);
// `weights` [count, L, W] to `costs` [count], which are the task's plus `penalty` times the breaches'.
waza_status waza_objective_evaluate(waza_objective *objective, const double *weights, size_t count, double *costs,
                                    waza_error *err);
// How far each latent should be free to move for this cost, [L].
void waza_objective_least_scale(const waza_objective *objective, double *least);
// Refuses the first path of the last evaluation if it enters an obstacle.
waza_status waza_objective_check_clearance(const waza_objective *objective, waza_error *err);

// The trapezoid rule's weight for a step, as a fraction of the motion.
static inline double waza_step_share(size_t step, size_t steps) {
    return (step == 0 || step + 1 == steps ? 0.5 : 1) / (double)(steps - 1);
}
