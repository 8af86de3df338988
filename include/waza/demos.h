/// Recorded demonstrations.
#ifndef WAZA_DEMOS_H
#define WAZA_DEMOS_H

#include "base.h"

typedef struct waza_trajectory {
    size_t samples;
    const double *time;   ///< [samples] seconds, never decreasing; NULL for evenly spaced samples.
    const double *values; ///< [samples, channels]
    const char *source;   ///< Names it in messages; may be NULL.
} waza_trajectory;

/// Read these from files, or point one at your own arrays: waza only borrows them.
typedef struct waza_demos {
    size_t count;
    const waza_trajectory *items;
    size_t channels;
    const char *const *names; ///< [channels]; NULL gives q0, q1, ...
    double rate;              ///< Hz, for trajectories without times; 0 gives 100.
} waza_demos;

typedef enum waza_time_unit {
    WAZA_TIME_AUTO,
    WAZA_TIME_SECONDS,
    WAZA_TIME_MILLISECONDS,
    WAZA_TIME_MICROSECONDS,
    WAZA_TIME_NANOSECONDS,
} waza_time_unit;

typedef struct waza_recording_options {
    const char *columns;      ///< Names or `*` patterns, separated by commas. NULL takes every joint-like column.
    const char *time;         ///< The time column, or "none". NULL recognises it.
    waza_time_unit time_unit; ///< By default from the header, else seconds.
    double rate;              ///< Hz, for files with no time column; 0 gives 100.
} waza_recording_options;
WAZA_API const waza_option_table waza_recording_table;

/// Reads CSV files and RTDE logs, or folders of them. `options` may be NULL. Release `*out` with
/// waza_demos_destroy(); it is NULL on failure.
WAZA_API waza_status waza_demos_read(const char *const *paths, size_t path_count, const waza_recording_options *options,
                                     const waza_monitor *monitor, waza_demos **out, waza_error *err);
WAZA_API void waza_demos_destroy(waza_demos *demos); ///< Only for what waza_demos_read() gave. Accepts NULL.
/// Counts, durations and ranges, as a JSON object. Release `*json` with waza_free().
WAZA_API waza_status waza_demos_describe(const waza_demos *demos, char **json, waza_error *err);
/// Writes one demonstration as CSV: `t`, then the channels. Numbers read back exactly.
WAZA_API waza_status waza_demos_write(const waza_demos *demos, size_t index, const char *path, waza_error *err);

#endif
