// A world in which one arm follows position commands, and its tool has to pass markers and end at a goal.
#pragma once

#include "sim/robot.h"

enum { WAZA_ARM_RATE = 125 };    // Hz, as on a UR5's controller
#define WAZA_ARM_TOLERANCE 0.005 // m

// What the arm is to do, in a controller's own channels.
typedef struct waza_errand {
    size_t count;
    const waza_motion_channel *channels; // those without a joint just echo their commands
    const double *start, *goal;
    const double *markers; // [marker_count, 4] as in waza_motion_info
    size_t marker_count;
} waza_errand;

// J joints.
typedef struct waza_arm {
    waza_world world;
    const waza_mujoco_robot *robot;
    waza_errand errand;
    mjModel *model;
    mjData *data;
    int *joints;      // [channels] or −1
    double *echo;     // [channels]
    double *commands; // [3, J] the latest first
    double *wanted;   // [J] scratch
    size_t command_count;
    double payload; // kg
    double tool[3], goal[3];
    double *misses;   // [markers] the tool's nearest approach so far
    double goal_miss; // at the time of the latest command
    waza_arena arena;
} waza_arm;

// `errand`'s arrays are borrowed. Release the arm whatever the result.
waza_status waza_arm_init(waza_arm *arm, const waza_mujoco_robot *robot, waza_errand errand, waza_error *err);
double waza_arm_marker_error(const waza_arm *arm);
void waza_arm_release(waza_arm *arm);
