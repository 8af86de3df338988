// A robot that MuJoCo has loaded.
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <mujoco/mujoco.h>
#include <waza/sim.h>

typedef struct waza_mujoco_robot {
    waza_robot robot;
    mjModel *model; // every joint in it is a hinge or a slide, so qpos, qvel and the robot's joints line up
    mjData **data;  // one for each thread
    int threads;
    int tool_body;
    double tool_point[3], tool_rotation[9]; // in that body's frame
    bool bare;                              // it has no shapes to draw
    waza_arena arena;
} waza_mujoco_robot;

// Refuses a robot that the caller filled in, which cannot be simulated.
waza_status waza_mujoco_robot_of(const waza_robot *robot, const waza_mujoco_robot **own, waza_error *err);
// From the kinematics that `data` holds.
void waza_tool_position(const waza_mujoco_robot *own, const mjData *data, double position[3]);

// ur.c. NULL if no built-in robot has that name.
mjSpec *waza_builtin_robot(const char *name, double *max_speed);

// robot_file.c. Gives the model without the meshes that it cannot find; `weightless` tells that masses went with them.
waza_status waza_load_robot_file(const char *path, const waza_monitor *monitor, mjModel **model, bool *weightless,
                                 waza_error *err);
// Adds a floor and a light, and compiles. On failure the cause is in mjs_getError().
mjModel *waza_compile_robot(mjSpec *spec);

// urdf.c. MuJoCo drops a URDF's speed limits; this reads them into `joints`. Any other XML is left alone.
waza_status waza_read_urdf_speeds(const char *path, waza_joint *joints, size_t count, waza_error *err);
