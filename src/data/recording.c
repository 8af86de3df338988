#include "data/recording.h"

#include "data/demos.h"

static const double DAY = 24 * 3600;
static const double PER_SECOND[] = {[WAZA_TIME_AUTO] = 1,
                                    [WAZA_TIME_SECONDS] = 1,
                                    [WAZA_TIME_MILLISECONDS] = 1e3,
                                    [WAZA_TIME_MICROSECONDS] = 1e6,
                                    [WAZA_TIME_NANOSECONDS] = 1e9};

// A Unix time shows its unit by its size.
static waza_time_unit unit_by_size(double time) {
    if (time > 1e17) return WAZA_TIME_NANOSECONDS;
    if (time > 1e14) return WAZA_TIME_MICROSECONDS;
    return time > 1e11 ? WAZA_TIME_MILLISECONDS : WAZA_TIME_AUTO;
}

typedef struct episode_clock {
    double start, start_nanoseconds, previous;
} episode_clock;

// Seconds since the episode began.
static waza_status read_time(const waza_table *table, const waza_rows *rows, waza_column_plan *plan, bool first,
                             episode_clock *clock, double *seconds, waza_error *err) {
    double time = 0, nanoseconds = 0;
    WAZA_TRY(waza_table_value(table, rows, plan->time, &time, err));
    if (plan->nanoseconds != WAZA_NO_COLUMN)
        WAZA_TRY(waza_table_value(table, rows, plan->nanoseconds, &nanoseconds, err));
    if (first) *clock = (episode_clock){time, nanoseconds, 0};
    if (first && !plan->time_unit) plan->time_unit = unit_by_size(time);
    *seconds = (time - clock->start) / PER_SECOND[plan->time_unit] + (nanoseconds - clock->start_nanoseconds) * 1e-9;
    if (table->columns[plan->time].kind == WAZA_COLUMN_CLOCK && *seconds < -0.9 * DAY) *seconds += DAY; // midnight
    if (*seconds < clock->previous)
        return waza_fail(err, WAZA_ERR_INPUT, "%s, line %zu: time runs backwards, by %.6g s, to \"%.*s\"", table->path,
                         rows->line, clock->previous - *seconds, WAZA_QUOTE(waza_rows_cell(rows, plan->time)));
    clock->previous = *seconds;
    return WAZA_OK;
}

static waza_status read_rows(const waza_table *table, waza_column_plan *plan, const waza_monitor *monitor,
                             waza_recording *recording, waza_error *err) {
    waza_arena *arena = &recording->arena;
    // Each channel takes at least one character of a row, which bounds the rows that can be read without an error.
    const size_t by_size = (size_t)(table->body.end - table->body.at) / plan->channel_count + 1;
    const size_t by_lines = waza_table_row_bound(table), bound = by_size < by_lines ? by_size : by_lines;
    double *values = WAZA_NEW(arena, double, bound * plan->channel_count);
    double *time = plan->time == WAZA_NO_COLUMN ? NULL : WAZA_NEW(arena, double, bound);
    const char *source = waza_arena_text(arena, table->path, strlen(table->path));
    if (arena->failed) return waza_out_of_memory(err);
    waza_trajectory *episode = NULL;
    waza_text label = {"", 0};
    episode_clock clock = {0};
    for (waza_rows rows = table->body; waza_table_next(&rows); episode->samples++) {
        if (rows.line % 65536 == 0) WAZA_TRY(waza_progress(monitor, "reading", rows.line, bound, err));
        const waza_text own_label = waza_rows_cell(&rows, plan->episode);
        if (!episode || (own_label.length &&
                         (own_label.length != label.length || memcmp(own_label.at, label.at, label.length) != 0))) {
            if (recording->episode_count == WAZA_MAX_DEMOS)
                return waza_fail(err, WAZA_ERR_INPUT, "%s has more than %d episodes", source, WAZA_MAX_DEMOS);
            recording->episodes =
                waza_arena_grow(arena, recording->episodes, recording->episode_count, sizeof *episode);
            if (!recording->episodes) return waza_out_of_memory(err);
            episode = &recording->episodes[recording->episode_count++];
            *episode = (waza_trajectory){0, time, values, source};
            label = own_label;
        }
        if (time) WAZA_TRY(read_time(table, &rows, plan, episode->samples == 0, &clock, time++, err));
        for (size_t c = 0; c < plan->channel_count; c++)
            WAZA_TRY(waza_table_value(table, &rows, plan->channels[c], values++, err));
    }
    return episode ? WAZA_OK : waza_fail(err, WAZA_ERR_INPUT, "%s has no rows of numbers", source);
}

static void note_pace(const waza_trajectory *first, const waza_column_plan *plan, const waza_recording_options *options,
                      const waza_monitor *monitor) {
    if (!first->time && options->rate == 0)
        waza_note(monitor, "%s has no time column: taking %d Hz; --rate gives another", first->source,
                  WAZA_DEFAULT_RATE);
    if (!first->time || first->samples < 2) return;
    if (options->rate > 0)
        waza_note(monitor, "%s has a time column, so --rate is not used; --time none ignores that column",
                  first->source);
    const double step = first->time[first->samples - 1] / (double)(first->samples - 1);
    if (!plan->time_unit && step >= 1)
        waza_note(monitor, "%s: taking its time in seconds, so samples lie %g s apart; --time-unit gives another unit",
                  first->source, step);
}

static waza_status read_file(const char *path, const waza_recording_options *options, waza_wanted wanted,
                             const waza_monitor *monitor, waza_arena *scratch, waza_recording *recording,
                             waza_error *err) {
    waza_table table;
    waza_column_plan plan;
    WAZA_TRY(waza_table_open(path, scratch, &table, err));
    WAZA_TRY(waza_plan_columns(&table, options, wanted, monitor, scratch, &plan, err));
    WAZA_TRY(read_rows(&table, &plan, monitor, recording, err));
    note_pace(&recording->episodes[0], &plan, options, monitor);
    recording->channel_count = plan.channel_count;
    recording->names = WAZA_NEW(&recording->arena, const char *, plan.channel_count);
    for (size_t c = 0; recording->names && c < plan.channel_count; c++)
        recording->names[c] = waza_arena_text(&recording->arena, plan.names[c], strlen(plan.names[c]));
    return recording->arena.failed ? waza_out_of_memory(err) : WAZA_OK;
}

waza_status waza_recording_read(const char *path, const waza_recording_options *options, waza_wanted wanted,
                                const waza_monitor *monitor, waza_recording *recording, waza_error *err) {
    waza_arena scratch = {0};
    const waza_status status = read_file(path, options, wanted, monitor, &scratch, recording, err);
    waza_arena_release(&scratch);
    return status;
}
