// Open-or-shut channels. They are kept as the times of their switches, so they stay crisp and cannot overshoot.
#pragma once

#include "motion/aligned.h"

// Makes the track a gripper if it behaves like one, or if it is `chosen`; then its low and high are its two levels.
waza_status waza_gripper_recognise(const waza_demos *demos, size_t channel, bool chosen, waza_track *track,
                                   waza_error *err);
// Averages the switches of the demonstrations that share the commonest pattern. `column` is the gripper's in `aligned`.
waza_status waza_gripper_learn(const waza_aligned *aligned, size_t column, const waza_monitor *monitor,
                               waza_motion *motion, waza_track *track, waza_arena *arena, waza_error *err);
// The level; and in `rate`, unless that is NULL, its slope.
double waza_gripper_at(const waza_motion *motion, const waza_track *track, double fraction, double *rate);
// Moves the nearest switch, if need be, so that the gripper is at `level` at `fraction`.
waza_status waza_gripper_pass(waza_motion *motion, waza_track *track, double fraction, double level, waza_error *err);
