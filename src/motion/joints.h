// Which channel drives which of a robot's joints.
#pragma once

#include "motion/model.h"

// Names each track's joint and unit, by `options->joints`, else by name, else in order.
waza_status waza_assign_joints(waza_motion *motion, const waza_robot *robot, const waza_setup_options *options,
                               const waza_monitor *monitor, waza_error *err);

typedef struct waza_body {
    const waza_robot *robot;
    const waza_track **tracks; // [joints] NULL for a joint that no channel drives
} waza_body;

// Looks up what waza_assign_joints() stored. `purpose` tells what needs the robot, should there be none.
waza_status waza_body_init(waza_body *body, const waza_motion *motion, const waza_robot *robot, const char *purpose,
                           waza_arena *arena, waza_error *err);
// Joint positions (order 0) or their rates in SI units, times `factor`, from latents that lie `stride` apart.
void waza_body_joints(const waza_body *body, size_t order, double factor, const double *latent, size_t stride,
                      double *joints);
