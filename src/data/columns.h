// Decides which columns of a table are the time, and which are channels to learn.
#pragma once

#include "data/table.h"

#include <waza/demos.h>

#define WAZA_NO_COLUMN SIZE_MAX

typedef struct waza_column_plan {
    size_t time, nanoseconds, episode; // or WAZA_NO_COLUMN; ROS splits its stamps into seconds and nanoseconds
    waza_time_unit time_unit;          // WAZA_TIME_AUTO if nothing states it
    size_t *channels;
    const char **names;
    size_t channel_count;
} waza_column_plan;

// Names that the channels must have, in this order. With none, the options and the table decide.
typedef struct waza_wanted {
    const char *const *names;
    size_t count;
    const char *same_as; // a file whose channels these are: then this table may have no others
} waza_wanted;

waza_status waza_plan_columns(const waza_table *table, const waza_recording_options *options, waza_wanted wanted,
                              const waza_monitor *monitor, waza_arena *arena, waza_column_plan *plan, waza_error *err);
