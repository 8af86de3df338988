// What a column's name says about it.
#pragma once

#include "base/text.h"

#include <waza/demos.h>

// "Time (ms)", "time [ms]", "time/ms" and "time_ms" all have the stem "time" and the unit "ms".
typedef struct waza_name {
    waza_text stem, unit;
} waza_name;

waza_name waza_name_split(const char *name);
// WAZA_TIME_AUTO if it is no unit of time.
waza_time_unit waza_time_unit_of(waza_text unit);
bool waza_names_time(waza_name name);
bool waza_names_counter(waza_name name);
bool waza_names_episode(waza_name name);
bool waza_names_gripper(waza_name name);
bool waza_names_degrees(waza_name name);
// 0, 1 or 2 for a coordinate such as "x", "pos_y" or "tcp.z"; otherwise -1.
int waza_name_axis(waza_name name);
// 0 to 3 for the w, x, y or z of a quaternion, such as "qw" or "left_quat_x"; otherwise -1. `*at` is that letter's
// place.
int waza_name_quaternion_part(waza_name name, size_t *at);
