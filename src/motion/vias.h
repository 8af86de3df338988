// Turns the user's via-points into a motion's pins, markers and gripper switches.
#pragma once

#include "motion/model.h"

waza_status waza_add_vias(waza_motion *motion, const waza_basis *basis, const waza_via *vias, size_t count,
                          const waza_robot *robot, const waza_monitor *monitor, waza_arena *arena, waza_error *err);
