#include "motion/compare.h"

#include "base/text.h"
#include "motion/channels.h"

static waza_status match_columns(waza_comparison *c, const waza_motion *motion, waza_error *err) {
    const waza_demos *demos = c->demos;
    if (!demos->names && demos->channels != motion->channel_count)
        return waza_fail(err, WAZA_ERR_INPUT, "the demonstrations have %zu channels, but the motion has %zu",
                         demos->channels, motion->channel_count);
    for (size_t i = 0; i < motion->channel_count; i++) {
        const waza_text name = waza_text_of(motion->tracks[i].name);
        size_t column = i;
        if (demos->names && (i >= demos->channels || !waza_text_is(name, demos->names[i])))
            for (column = 0; column < demos->channels && !waza_text_is(name, demos->names[column]);) column++;
        if (column >= demos->channels)
            return waza_fail(err, WAZA_ERR_INPUT, "the demonstrations have no channel \"%s\"", name.at);
        c->columns[i] = column;
    }
    return WAZA_OK;
}

waza_status waza_comparison_init(waza_comparison *c, const waza_motion *motion, const waza_inputs *inputs,
                                 const waza_recording_options *options, const waza_monitor *monitor, waza_error *err) {
    *c = (waza_comparison){.own = waza_motion_create(motion->skill.method)};
    const char **names = WAZA_NEW(&c->arena, const char *, motion->channel_count);
    c->columns = WAZA_NEW(&c->arena, size_t, motion->channel_count);
    c->tracks = WAZA_COPY(&c->arena, waza_track, motion->tracks, motion->channel_count);
    if (!c->own || c->arena.failed) return waza_out_of_memory(err);
    for (size_t i = 0; i < motion->channel_count; i++) names[i] = motion->tracks[i].name;
    WAZA_TRY(waza_inputs_open(inputs, options, names, motion->channel_count, monitor, &c->demos, &c->owned, err));
    WAZA_TRY(match_columns(c, motion, err));
    waza_demos named = *c->demos; // so that unnamed arrays find their quaternions too
    if (!named.names) named.names = names;
    WAZA_TRY(waza_align_demos(&named, &(waza_motion_options){.keep_idle = motion->keeps_idle}, NULL, c->own, &c->arena,
                              &c->aligned, err));
    for (size_t i = 0; i < motion->channel_count; i++)
        if (c->tracks[i].period == 0) c->tracks[i].period = c->own->tracks[c->columns[i]].period;
    return waza_sampler_init(&c->sampler, motion, 0, &c->arena, err);
}

bool waza_comparison_at(const waza_comparison *c, size_t demo, size_t sample, double *fraction, double *shown,
                        double *path) {
    const waza_aligned_demo *span = &c->aligned.items[demo];
    const double time = waza_time_at(&span->data, sample, c->aligned.rate);
    if (time < span->start || time > span->end) return false;
    *fraction = (time - span->start) / (span->end - span->start);
    const size_t channels = c->sampler.motion->channel_count;
    for (size_t i = 0; i < channels; i++)
        shown[i] = c->demos->items[demo].values[sample * c->demos->channels + c->columns[i]];
    waza_sampler_at(&c->sampler, *fraction, path, NULL, NULL);
    waza_align(c->tracks, channels, path, shown);
    return true;
}

void waza_comparison_release(waza_comparison *c) {
    if (c->own) waza_skill_destroy(&c->own->skill);
    waza_demos_destroy(c->owned);
    waza_arena_release(&c->arena);
}

// Each demonstration counts the same, however many samples it has.
static waza_status measure(waza_comparison *c, const waza_monitor *monitor, double *rmse, double *channel_rmse,
                           waza_error *err) {
    const size_t channels = c->sampler.motion->channel_count;
    double *shown = WAZA_NEW(&c->arena, double, 4 * channels);
    if (!shown) return waza_out_of_memory(err);
    double *path = shown + channels, *own = path + channels, *mean = own + channels, fraction = 0;
    for (size_t demo = 0; demo < c->demos->count; demo++) {
        WAZA_TRY(waza_progress(monitor, "comparing", demo, c->demos->count, err));
        size_t counted = 0;
        for (size_t sample = 0; sample < c->demos->items[demo].samples; sample++) {
            if (!waza_comparison_at(c, demo, sample, &fraction, shown, path)) continue;
            for (size_t i = 0; i < channels; i++) own[i] += (shown[i] - path[i]) * (shown[i] - path[i]);
            counted++;
        }
        for (size_t i = 0; counted && i < channels; i++)
            mean[i] += own[i] / (double)(counted * c->demos->count), own[i] = 0;
    }
    *rmse = 0;
    for (size_t i = 0; i < channels; i++) {
        *rmse += mean[i] / (double)channels;
        if (channel_rmse) channel_rmse[i] = sqrt(mean[i]);
    }
    *rmse = sqrt(*rmse);
    return WAZA_OK;
}

waza_status waza_motion_evaluate(const waza_skill *skill, const waza_inputs *inputs,
                                 const waza_recording_options *options, const waza_monitor *monitor, double *rmse,
                                 double *channel_rmse, waza_error *err) {
    const waza_motion *motion = NULL;
    WAZA_TRY(waza_motion_of(skill, &motion, err));
    waza_comparison comparison;
    waza_status status = waza_comparison_init(&comparison, motion, inputs, options, monitor, err);
    if (status == WAZA_OK) status = measure(&comparison, monitor, rmse, channel_rmse, err);
    waza_comparison_release(&comparison);
    return status;
}
