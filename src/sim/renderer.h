// Draws a MuJoCo model without a window, through EGL.
#pragma once

#include "base/error.h"

#include <mujoco/mujoco.h>

typedef struct waza_renderer {
    void *display, *context;
    mjrContext graphics;
    mjvScene scene; // the caller fills it for each frame
    mjrRect viewport;
    unsigned char *pixels; // RGB, bottom row first
} waza_renderer;

// The size is the model's off-screen one. Release it whatever the result.
waza_status waza_renderer_init(waza_renderer *renderer, const mjModel *model, int extra_shapes, waza_error *err);
void waza_renderer_draw(waza_renderer *renderer);
void waza_renderer_release(waza_renderer *renderer);
