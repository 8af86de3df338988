// Lays demonstrations beside a motion: the same channels, the same fractions of the way, the same turns and signs.
#pragma once

#include "motion/aligned.h"
#include "motion/sampler.h"

typedef struct waza_comparison {
    waza_demos *owned;
    const waza_demos *demos;
    waza_motion *own; // the demonstrations' own layout
    waza_aligned aligned;
    waza_sampler sampler;
    size_t *columns;    // [channels] where the demonstrations have each of the motion's
    waza_track *tracks; // the motion's, knowing also which angles wrap in these demonstrations
    waza_arena arena;
} waza_comparison;

// Release it whatever the result.
waza_status waza_comparison_init(waza_comparison *comparison, const waza_motion *motion, const waza_inputs *inputs,
                                 const waza_recording_options *options, const waza_monitor *monitor, waza_error *err);
// One sample beside the path, both [channels]. False if the sample lies in idle time.
bool waza_comparison_at(const waza_comparison *comparison, size_t demo, size_t sample, double *fraction, double *shown,
                        double *path);
void waza_comparison_release(waza_comparison *comparison);
