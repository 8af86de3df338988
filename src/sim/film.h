// Films an arm, with its markers and the trail of its tool.
#pragma once

#include "sim/arm.h"

typedef struct waza_film waza_film;

// `duration` is about how long the run will take.
waza_status waza_film_open(waza_arm *arm, const char *path, double duration, waza_film **out, waza_error *err);
// Call at every step; it takes a frame when one is due.
waza_status waza_film_step(waza_film *film, double time, waza_error *err);
// Keeps the video only if `status` is WAZA_OK. Returns the first failure. Accepts NULL.
waza_status waza_film_close(waza_film *film, waza_status status, waza_error *err);
