// Demonstrations, inside the library.
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <waza/skill.h>

enum { WAZA_MAX_CHANNELS = 1024, WAZA_MAX_DEMOS = 100000, WAZA_DEFAULT_RATE = 100 };

// "q0", "q1", ...; or "" if the arena failed.
const char *waza_default_channel_name(size_t index, waza_arena *arena);
// The given names or the default ones. Check the arena afterwards.
WAZA_API const char *const *waza_demos_names(const waza_demos *demos, waza_arena *arena);

static inline double waza_demos_rate(const waza_demos *demos) {
    return demos->rate > 0 ? demos->rate : WAZA_DEFAULT_RATE;
}

static inline double waza_time_at(const waza_trajectory *trajectory, size_t sample, double rate) {
    return trajectory->time ? trajectory->time[sample] : (double)sample / rate;
}

// Whether a pass over them is worth several threads.
bool waza_demos_are_large(const waza_demos *demos);

// Checks counts, times and values, and finds each channel's extremes: `low` and `high` are [channels].
waza_status waza_demos_survey(const waza_demos *demos, double *low, double *high, waza_error *err);

// Gives `*demos`: those in `inputs`, or else read from its paths, in which case `*owned` is for waza_demos_destroy().
// With `names`, files must hold those channels, which come in that order.
WAZA_API waza_status waza_inputs_open(const waza_inputs *inputs, const waza_recording_options *options,
                                      const char *const *names, size_t name_count, const waza_monitor *monitor,
                                      const waza_demos **demos, waza_demos **owned, waza_error *err);
