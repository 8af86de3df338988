// Demonstrations made ready for learning: unwrapped, in latents, and with their idle ends marked.
#pragma once

#include "data/demos.h"
#include "motion/model.h"

typedef struct waza_aligned_demo {
    waza_trajectory data; // its values are [samples, width]: the latents, then the grippers
    double start, end;    // of the movement, on the demonstration's own clock
} waza_aligned_demo;

typedef struct waza_aligned {
    waza_aligned_demo *items;
    size_t count, width;
    double rate;
} waza_aligned;

// Also fills in the motion's tracks, latents, scale, switches, duration and rate.
waza_status waza_align_demos(const waza_demos *demos, const waza_motion_options *options, const waza_monitor *monitor,
                             waza_motion *motion, waza_arena *arena, waza_aligned *aligned, waza_error *err);

// angles.c. A full turn, if the channel is an angle that wraps within or between demonstrations; else 0.
double waza_find_period(const waza_demos *demos, size_t channel, const waza_track *track);
// Copies the channel to `column` [samples], `stride` apart, without its wraps and starting nearest to `start`.
void waza_unwrap(const waza_trajectory *demo, size_t channels, size_t channel, double period, double start,
                 double *column, size_t stride);

// idle.c. Narrows `demo`'s start and end to its movement. `least` [width] is the smallest change that counts as one.
void waza_trim_idle(waza_aligned_demo *demo, size_t width, double rate, const double *least, size_t noisy_columns);
