// Checking, describing and writing demonstrations.
#include "data/demos.h"

#include "base/json.h"
#include "base/linalg.h"
#include "data/csv.h"

#include <math.h>

// Far above any coordinate, and far enough below overflow that squares and sums are safe.
static const double LARGEST_VALUE = 1e15;

const char *waza_default_channel_name(size_t index, waza_arena *arena) {
    char name[24];
    const char *copy = waza_arena_text(arena, name, (size_t)snprintf(name, sizeof name, "q%zu", index));
    return copy ? copy : "";
}

const char *const *waza_demos_names(const waza_demos *demos, waza_arena *arena) {
    if (demos->names) return demos->names;
    const char **names = WAZA_NEW(arena, const char *, demos->channels);
    for (size_t i = 0; names && i < demos->channels; i++) names[i] = waza_default_channel_name(i, arena);
    return names;
}

bool waza_demos_are_large(const waza_demos *demos) {
    size_t samples = 0;
    for (size_t i = 0; i < demos->count; i++) samples += demos->items[i].samples;
    return samples * (demos->channels + 4) > 400000;
}

// Takes `values` as rows of `width`, several samples wide, so that even one channel fills the vectors.
WAZA_VECTORISED static bool widen_extremes(const double *values, size_t count, size_t width, double *low,
                                           double *high) {
    int64_t sound = 1;
    for (size_t at = 0, taken = 0; at < count; at += taken) {
        // Four rows at once, to save on storing the extremes; near the end, one row four times.
        const size_t apart = count - at >= 4 * width ? width : 0, length = count - at < width ? count - at : width;
        const double *a = values + at, *b = a + apart, *c = b + apart, *d = c + apart;
#pragma omp simd reduction(& : sound)
        for (size_t j = 0; j < length; j++) {
            const double least = waza_min(waza_min(a[j], b[j]), waza_min(c[j], d[j]));
            const double most = waza_max(waza_max(a[j], b[j]), waza_max(c[j], d[j]));
            low[j] = waza_min(least, low[j]), high[j] = waza_max(most, high[j]);
            sound &= (waza_max(-least, most) <= LARGEST_VALUE) & !isunordered(a[j], b[j]) & !isunordered(c[j], d[j]);
        }
        taken = length + 3 * apart;
    }
    return sound;
}

WAZA_VECTORISED static bool never_decreases(const double *time, size_t count) {
    int64_t sound = 1;
#pragma omp simd reduction(& : sound)
    for (size_t i = 1; i < count; i++) sound &= time[i] >= time[i - 1];
    return sound;
}

// The slow pass, which finds the place of a fault.
static waza_status check_trajectory(const waza_demos *demos, size_t index, waza_error *err) {
    const waza_trajectory *demo = &demos->items[index];
    char numbered[40];
    snprintf(numbered, sizeof numbered, "demonstration %zu", index);
    const char *source = demo->source ? demo->source : numbered;
    if (demo->samples < 2 || !demo->values)
        return waza_fail(err, WAZA_ERR_INPUT, "%s has %zu samples; a motion needs at least 2", source, demo->samples);
    for (size_t i = 0; i < demo->samples * demos->channels; i++)
        if (!(fabs(demo->values[i]) <= LARGEST_VALUE))
            return waza_fail(err, WAZA_ERR_INPUT, "%s, sample %zu, channel %zu: %g is not a finite number within ±%g",
                             source, i / demos->channels, i % demos->channels, demo->values[i], LARGEST_VALUE);
    for (size_t i = 0; demo->time && i < demo->samples; i++) {
        if (!isfinite(demo->time[i]))
            return waza_fail(err, WAZA_ERR_INPUT, "%s, sample %zu: the time is %g", source, i, demo->time[i]);
        if (i > 0 && demo->time[i] < demo->time[i - 1])
            return waza_fail(err, WAZA_ERR_INPUT, "%s, sample %zu: time runs backwards, from %.9g to %.9g", source, i,
                             demo->time[i - 1], demo->time[i]);
    }
    return waza_fail(err, WAZA_ERR_INPUT, "%s lasts %g s; it must last from 1e-6 to 1e9", source,
                     waza_time_at(demo, demo->samples - 1, waza_demos_rate(demos)) -
                         waza_time_at(demo, 0, waza_demos_rate(demos)));
}

static bool is_sound(const waza_demos *demos, const waza_trajectory *demo, size_t width, double *low, double *high) {
    if (demo->samples < 2 || !demo->values) return false;
    const double rate = waza_demos_rate(demos);
    const double duration = waza_time_at(demo, demo->samples - 1, rate) - waza_time_at(demo, 0, rate);
    return duration >= 1e-6 && duration <= 1e9 && (!demo->time || never_decreases(demo->time, demo->samples)) &&
           widen_extremes(demo->values, demo->samples * demos->channels, width, low, high);
}

waza_status waza_demos_survey(const waza_demos *demos, double *low, double *high, waza_error *err) {
    const size_t channels = demos->channels;
    if (demos->count < 1 || demos->count > WAZA_MAX_DEMOS || channels < 1 || channels > WAZA_MAX_CHANNELS)
        return waza_fail(err, WAZA_ERR_INPUT, "%zu demonstrations of %zu channels; waza takes 1 to %d, of 1 to %d",
                         demos->count, channels, WAZA_MAX_DEMOS, WAZA_MAX_CHANNELS);
    if (!(demos->rate >= 0)) return waza_fail(err, WAZA_ERR_INPUT, "the rate is %g Hz", demos->rate);
    const size_t width = channels >= 128 ? channels : channels * 8 * (1 + 16 / channels);
    for (size_t c = 0; c < channels; c++) low[c] = INFINITY, high[c] = -INFINITY;
    size_t first_bad = SIZE_MAX;
#pragma omp parallel if (waza_demos_are_large(demos)) reduction(min : first_bad)
    {
        double wide_low[WAZA_MAX_CHANNELS], wide_high[WAZA_MAX_CHANNELS];
        for (size_t j = 0; j < width; j++) wide_low[j] = INFINITY, wide_high[j] = -INFINITY;
#pragma omp for schedule(dynamic) nowait
        for (size_t i = 0; i < demos->count; i++)
            if (i < first_bad && !is_sound(demos, &demos->items[i], width, wide_low, wide_high)) first_bad = i;
#pragma omp critical
        for (size_t j = 0; j < width; j += channels)
            for (size_t c = 0; c < channels; c++)
                low[c] = waza_min(low[c], wide_low[j + c]), high[c] = waza_max(high[c], wide_high[j + c]);
    }
    return first_bad == SIZE_MAX ? WAZA_OK : check_trajectory(demos, first_bad, err);
}

waza_status waza_demos_describe(const waza_demos *demos, char **json, waza_error *err) {
    *json = NULL;
    double low[WAZA_MAX_CHANNELS], high[WAZA_MAX_CHANNELS], seconds = 0;
    WAZA_TRY(waza_demos_survey(demos, low, high, err));
    size_t frames = 0;
    for (size_t i = 0; i < demos->count; i++) {
        const waza_trajectory *demo = &demos->items[i];
        frames += demo->samples;
        seconds += waza_time_at(demo, demo->samples - 1, waza_demos_rate(demos)) - waza_time_at(demo, 0, 1);
    }
    waza_arena arena = {0};
    const char *const *names = waza_demos_names(demos, &arena);
    json_t *features = arena.failed ? NULL : json_array();
    for (size_t c = 0; features && c < demos->channels; c++) waza_json_push(&features, json_string(names[c]));
    waza_arena_release(&arena);
    return waza_json_finish(
        json_pack("{ss sI sI sf sf so so so}", "kind", "recordings", "episodes", (json_int_t)demos->count, "frames",
                  (json_int_t)frames, "fps", (double)(frames - demos->count) / seconds, "duration",
                  seconds / (double)demos->count, "features", features, "min", waza_json_numbers(low, demos->channels),
                  "max", waza_json_numbers(high, demos->channels)),
        json, err);
}

waza_status waza_demos_write(const waza_demos *demos, size_t index, const char *path, waza_error *err) {
    if (index >= demos->count)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "there is no demonstration %zu among %zu", index, demos->count);
    waza_output output;
    WAZA_TRY(waza_output_open(&output, path, err));
    waza_arena arena = {0};
    const char *const *names = waza_demos_names(demos, &arena);
    const waza_status status = arena.failed ? waza_out_of_memory(err) : WAZA_OK;
    fputc('t', output.stream);
    for (size_t c = 0; status == WAZA_OK && c < demos->channels; c++) {
        fputc(',', output.stream);
        waza_csv_text(output.stream, names[c]);
    }
    fputc('\n', output.stream);
    waza_arena_release(&arena);
    const waza_trajectory *demo = &demos->items[index];
    for (size_t i = 0; i < demo->samples; i++)
        waza_csv_numbers(output.stream, waza_time_at(demo, i, waza_demos_rate(demos)),
                         demo->values + i * demos->channels, demos->channels);
    return waza_output_close(&output, status, err);
}
