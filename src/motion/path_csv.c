// A motion as CSV.
#include "base/options.h"
#include "data/csv.h"
#include "motion/sampler.h"

#define MAX_SAMPLES 1e8

static const waza_option OPTIONS[] = {
    WAZA_INTEGER(waza_path_options, samples, "samples", 0, 2, MAX_SAMPLES, "How many samples, both ends included"),
    WAZA_NUMBER(waza_path_options, rate, "rate", 0, 1e-3, 1e6,
                "Samples a second, in place of --samples (the recordings' rate)"),
    WAZA_FLAG(waza_path_options, velocity, "velocity", "Add a NAME.velocity column for each channel"),
    WAZA_FLAG(waza_path_options, spread, "spread", "Add a NAME.std column for each channel of a ProMP"),
};
const waza_option_table waza_path_table = WAZA_TABLE(waza_path_options, OPTIONS, NULL);

typedef struct schedule {
    size_t count;
    double duration; // of the samples: the motion is slowed to fill it
} schedule;

// A stated rate is kept exactly, since a robot will play the rows at it; the duration then grows to a whole period.
static waza_status plan(const waza_motion *motion, const waza_path_options *options, schedule *planned,
                        waza_error *err) {
    if (options->samples && options->rate > 0)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "give samples or rate, not both");
    const double rate = options->rate > 0 ? options->rate : motion->rate;
    const double periods =
        options->samples ? options->samples - 1 : fmax(ceil(motion->duration * rate * (1 - 1e-12)), 1);
    if (!(periods < MAX_SAMPLES))
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%g s at %g Hz is past the limit of %g samples", motion->duration,
                         rate, MAX_SAMPLES);
    *planned = (schedule){(size_t)periods + 1, options->rate > 0 ? periods / rate : motion->duration};
    return WAZA_OK;
}

static waza_status begin(const waza_skill *skill, const waza_path_options *given, const waza_motion **motion,
                         waza_path_options *options, schedule *planned, waza_error *err) {
    WAZA_TRY(waza_motion_of(skill, motion, err));
    WAZA_TRY(waza_options_take(&waza_path_table, given, options, err));
    return plan(*motion, options, planned, err);
}

waza_status waza_motion_schedule(const waza_skill *skill, const waza_path_options *given, size_t *count,
                                 double *duration, waza_error *err) {
    const waza_motion *motion = NULL;
    waza_path_options options;
    schedule planned;
    WAZA_TRY(begin(skill, given, &motion, &options, &planned, err));
    *count = planned.count, *duration = planned.duration;
    return WAZA_OK;
}

static void write_names(FILE *stream, const waza_motion *motion, const char *suffix) {
    for (size_t c = 0; c < motion->channel_count; c++) {
        char name[WAZA_NAME_SIZE + 16];
        snprintf(name, sizeof name, "%s%s", motion->tracks[c].name, suffix);
        fputc(',', stream);
        waza_csv_text(stream, name);
    }
}

static waza_status write_rows(const waza_sampler *sampler, const waza_path_options *options, schedule planned,
                              double *row, FILE *stream, const waza_monitor *monitor, waza_error *err) {
    const waza_motion *motion = sampler->motion;
    const size_t channels = motion->channel_count, width = channels * (1 + options->velocity + options->spread);
    fputc('t', stream);
    write_names(stream, motion, "");
    if (options->velocity) write_names(stream, motion, ".velocity");
    if (options->spread) write_names(stream, motion, ".std");
    fputc('\n', stream);
    double *velocity = options->velocity ? row + channels : NULL,
           *spread = options->spread ? row + width - channels : NULL;
    const double periods = (double)(planned.count - 1), rate = periods / planned.duration;
    for (size_t i = 0; i < planned.count && !ferror(stream); i++) {
        if (i % 4096 == 0) WAZA_TRY(waza_progress(monitor, "writing", i, planned.count, err));
        waza_sampler_at(sampler, (double)i / periods, row, velocity, spread);
        for (size_t c = 0; velocity && c < channels; c++) velocity[c] *= motion->duration / planned.duration;
        for (size_t c = 0; spread && c < channels; c++) spread[c] = sqrt(spread[c]);
        const double time =
            i + 1 == planned.count ? planned.duration : (double)i / (options->rate > 0 ? options->rate : rate);
        waza_csv_numbers(stream, time, row, width);
    }
    return WAZA_OK;
}

static waza_status write_path(const waza_skill *skill, const waza_path_options *given, const char *path,
                              const waza_monitor *monitor, waza_arena *arena, waza_error *err) {
    const waza_motion *motion = NULL;
    waza_path_options options;
    schedule planned;
    waza_sampler sampler;
    WAZA_TRY(begin(skill, given, &motion, &options, &planned, err));
    WAZA_TRY(waza_sampler_init(&sampler, motion, WAZA_SAMPLE_SAFELY | (options.spread ? WAZA_SAMPLE_VARIANCE : 0),
                               arena, err));
    double *row = WAZA_NEW(arena, double, 3 * motion->channel_count);
    if (!row) return waza_out_of_memory(err);
    waza_output output;
    WAZA_TRY(waza_output_open(&output, path, err));
    return waza_output_close(&output, write_rows(&sampler, &options, planned, row, output.stream, monitor, err), err);
}

waza_status waza_motion_write(const waza_skill *skill, const waza_path_options *options, const char *path,
                              const waza_monitor *monitor, waza_error *err) {
    waza_arena arena = {0};
    const waza_status status = write_path(skill, options, path, monitor, &arena, err);
    waza_arena_release(&arena);
    return status;
}
