// One file of recorded movement.
#pragma once

#include "data/columns.h"

typedef struct waza_recording {
    waza_arena arena; // holds all below
    waza_trajectory *episodes;
    size_t episode_count;
    const char **names;
    size_t channel_count;
} waza_recording;

// Release `recording->arena` whatever the result.
waza_status waza_recording_read(const char *path, const waza_recording_options *options, waza_wanted wanted,
                                const waza_monitor *monitor, waza_recording *recording, waza_error *err);
