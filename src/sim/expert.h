// The teacher of ur5-reach: a least-acceleration move between fixed poses, with a detour and a pace that vary by seed.
#pragma once

#include <waza/control.h>

enum { WAZA_EXPERT_JOINTS = 6, WAZA_EXPERT_DETOURS = 2 };
extern const double waza_expert_start[WAZA_EXPERT_JOINTS], waza_expert_goal[WAZA_EXPERT_JOINTS];

typedef struct waza_expert {
    waza_controller controller;
    double duration;
    double detours[WAZA_EXPERT_JOINTS][WAZA_EXPERT_DETOURS];
} waza_expert;

// It owns nothing, so it needs no release.
void waza_expert_init(waza_expert *expert, waza_ports ports, uint64_t seed);
