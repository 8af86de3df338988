#include "motion/aligned.h"

#include "base/linalg.h"
#include "base/text.h"
#include "motion/gripper.h"
#include "motion/orientation.h"

#include <math.h>

static waza_status name_tracks(const waza_demos *demos, waza_motion *motion, waza_arena *arena, waza_error *err) {
    double low[WAZA_MAX_CHANNELS], high[WAZA_MAX_CHANNELS];
    WAZA_TRY(waza_demos_survey(demos, low, high, err));
    const char *const *names = waza_demos_names(demos, arena);
    motion->channel_count = demos->channels;
    motion->tracks = WAZA_NEW(&motion->skill.arena, waza_track, demos->channels);
    if (!motion->tracks || arena->failed) return waza_out_of_memory(err);
    for (size_t c = 0; c < demos->channels; c++) {
        waza_track *track = &motion->tracks[c];
        const size_t length = names[c] ? strlen(names[c]) : 0;
        if (length == 0 || length >= sizeof track->name || (demos->names && !waza_is_utf8(names[c])))
            return waza_fail(err, WAZA_ERR_INPUT, "channel %zu needs a name of 1 to %zu bytes of UTF-8", c,
                             sizeof track->name - 1);
        for (size_t other = 0; demos->names && other < c; other++)
            if (strcmp(names[other], names[c]) == 0)
                return waza_fail(err, WAZA_ERR_INPUT, "two channels are called \"%s\"", names[c]);
        memcpy(track->name, names[c], length);
        track->low = low[c], track->high = high[c];
        track->limits = track->rated = track->asked = WAZA_NO_LIMITS;
    }
    return WAZA_OK;
}

static waza_status find_grippers(const waza_demos *demos, const char *chosen, waza_motion *motion, waza_error *err) {
    for (size_t c = 0; !chosen && c < demos->channels; c++)
        WAZA_TRY(waza_gripper_recognise(demos, c, false, &motion->tracks[c], err));
    waza_text rest = waza_text_of(chosen), pattern;
    while (waza_text_next(&rest, ',', &pattern) && !waza_text_is(pattern, "none")) {
        bool any = false;
        for (size_t c = 0; c < demos->channels; c++) {
            if (!waza_pattern_matches(pattern, motion->tracks[c].name)) continue;
            if (motion->tracks[c].kind != WAZA_TRACK_GRIPPER)
                WAZA_TRY(waza_gripper_recognise(demos, c, true, &motion->tracks[c], err));
            any = true;
        }
        if (!any)
            return waza_fail(err, WAZA_ERR_ARGUMENT, "grippers: there is no channel \"%.*s\"", WAZA_QUOTE(pattern));
    }
    return WAZA_OK;
}

// Returns whether the columns are simply the channels. Until its switches are learnt, a gripper's `latent` is its
// column.
static bool number_columns(waza_motion *motion, size_t *width) {
    waza_number_latents(motion);
    *width = motion->latents;
    bool plain = true;
    for (waza_track *track = motion->tracks; track < motion->tracks + motion->channel_count; track++) {
        plain = plain && track->kind == WAZA_TRACK_SMOOTH && track->period == 0;
        if (track->kind == WAZA_TRACK_GRIPPER) track->latent = (*width)++;
    }
    return plain;
}

// Walks through the first `count` samples, keeping each quaternion on the side of the last, which `quaternion` holds.
// With `column` it writes their rotation vectors there, `stride` apart.
static waza_status follow_signs(const waza_trajectory *demo, size_t channels, const waza_track *track, size_t count,
                                double quaternion[4], double *column, size_t stride, waza_error *err) {
    const char *source = demo->source ? demo->source : "a demonstration";
    for (size_t i = 0; i < count; i++) {
        if (!waza_quaternion_gather(track, demo->values + i * channels, quaternion, quaternion))
            return waza_fail(err, WAZA_ERR_INPUT, "%s, sample %zu: the quaternion with %s is not of unit length",
                             source, i, track->name);
        if (column && waza_dot(quaternion, track->reference, 4) < -0.97)
            return waza_fail(err, WAZA_ERR_INPUT,
                             "%s, sample %zu: the quaternion with %s is nearly a full turn from the "
                             "middle of the motion; split the motion in two",
                             source, i, track->name);
        if (column) waza_quaternion_log(track->reference, quaternion, column + i * stride);
    }
    return WAZA_OK;
}

// The reference is the middle of the first demonstration, with the sign that follows from its first sample.
static waza_status choose_reference(const waza_demos *demos, waza_motion *motion, waza_track *track, waza_error *err) {
    double quaternion[4] = {0};
    const waza_trajectory *first = &demos->items[0];
    WAZA_TRY(follow_signs(first, demos->channels, track, first->samples / 2 + 1, quaternion, NULL, 0, err));
    for (size_t part = 0; part < 4; part++)
        memcpy(motion->tracks[track->parts[part]].reference, quaternion, sizeof quaternion);
    return WAZA_OK;
}

// Every demonstration starts on the side of the first one's start, which holds however their pace differs.
static waza_status convert_demo(const waza_demos *demos, const waza_trajectory *demo, const waza_motion *motion,
                                size_t width, double *values, waza_error *err) {
    for (size_t c = 0; c < demos->channels; c++) {
        const waza_track *track = &motion->tracks[c];
        double *column = values + track->latent, quaternion[4] = {0};
        if (track->kind != WAZA_TRACK_QUATERNION) {
            waza_unwrap(demo, demos->channels, c, track->period, demos->items[0].values[c], column, width);
        } else if (track->parts[0] == c) {
            waza_quaternion_gather(track, demos->items[0].values, quaternion, quaternion);
            WAZA_TRY(follow_signs(demo, demos->channels, track, demo->samples, quaternion, column, width, err));
        }
    }
    return WAZA_OK;
}

static waza_status convert(const waza_demos *demos, waza_motion *motion, waza_arena *arena, waza_aligned *aligned,
                           double *low, double *high, waza_error *err) {
    for (size_t c = 0; c < demos->channels; c++)
        if (motion->tracks[c].kind == WAZA_TRACK_QUATERNION && motion->tracks[c].parts[0] == c)
            WAZA_TRY(choose_reference(demos, motion, &motion->tracks[c], err));
    waza_trajectory *converted = WAZA_COPY(arena, waza_trajectory, demos->items, demos->count);
    if (!converted) return waza_out_of_memory(err);
    for (size_t i = 0; i < demos->count; i++) {
        double *values = WAZA_NEW(arena, double, converted[i].samples * aligned->width);
        if (!values) return waza_out_of_memory(err);
        WAZA_TRY(convert_demo(demos, &demos->items[i], motion, aligned->width, values, err));
        aligned->items[i].data.values = converted[i].values = values;
    }
    WAZA_TRY(
        waza_demos_survey(&(waza_demos){demos->count, converted, aligned->width, NULL, demos->rate}, low, high, err));
    for (waza_track *track = motion->tracks; track < motion->tracks + demos->channels; track++)
        if (track->period > 0) track->low = low[track->latent], track->high = high[track->latent];
    return WAZA_OK;
}

static void trim(const waza_motion *motion, const double *low, const double *high, const waza_monitor *monitor,
                 waza_aligned *aligned) {
    double least[WAZA_MAX_CHANNELS], largest = 0, idle = 0, total = 0;
    for (size_t l = 0; l < motion->latents; l++) largest = waza_max(largest, high[l] - low[l]);
    // Measured against the largest range too, so that the drift of a joint that stands still is no movement.
    for (size_t l = 0; l < aligned->width; l++)
        least[l] = l < motion->latents ? waza_max(3e-4 * (high[l] - low[l]), 1e-4 * largest) : 0.2 * (high[l] - low[l]);
    for (waza_aligned_demo *demo = aligned->items; demo < aligned->items + aligned->count; demo++) {
        const double whole = demo->end - demo->start;
        waza_trim_idle(demo, aligned->width, aligned->rate, least, motion->latents);
        total += whole, idle += whole - (demo->end - demo->start);
    }
    if (idle > 0)
        waza_note(monitor,
                  "leaving out %.3g s of standing still at the ends (%.2g %% of the time); --keep-idle keeps it", idle,
                  100 * idle / total);
}

waza_status waza_align_demos(const waza_demos *demos, const waza_motion_options *options, const waza_monitor *monitor,
                             waza_motion *motion, waza_arena *arena, waza_aligned *aligned, waza_error *err) {
    WAZA_TRY(name_tracks(demos, motion, arena, err));
    waza_find_quaternions(motion);
    for (size_t c = 0; c < demos->channels; c++) {
        waza_track *track = &motion->tracks[c];
        if (track->kind == WAZA_TRACK_SMOOTH) track->period = waza_find_period(demos, c, track);
        if (track->period > 0) waza_note(monitor, "%s wraps around: its path is made continuous", track->name);
    }
    WAZA_TRY(find_grippers(demos, options->grippers, motion, err));

    *aligned =
        (waza_aligned){WAZA_NEW(arena, waza_aligned_demo, demos->count), demos->count, 0, waza_demos_rate(demos)};
    const bool plain = number_columns(motion, &aligned->width);
    motion->scale = WAZA_NEW(&motion->skill.arena, double, motion->latents);
    double *low = WAZA_NEW(arena, double, aligned->width), *high = WAZA_NEW(arena, double, aligned->width);
    if (!motion->scale || arena->failed) return waza_out_of_memory(err);
    double intervals = 0, seconds = 0;
    for (size_t i = 0; i < demos->count; i++) {
        const waza_trajectory *demo = &demos->items[i];
        aligned->items[i] = (waza_aligned_demo){*demo, waza_time_at(demo, 0, aligned->rate),
                                                waza_time_at(demo, demo->samples - 1, aligned->rate)};
        intervals += (double)(demo->samples - 1), seconds += aligned->items[i].end - aligned->items[i].start;
    }
    motion->rate = intervals / seconds;
    for (size_t c = 0; plain && c < demos->channels; c++)
        low[c] = motion->tracks[c].low, high[c] = motion->tracks[c].high;
    if (!plain) WAZA_TRY(convert(demos, motion, arena, aligned, low, high, err));
    for (size_t l = 0; l < motion->latents; l++)
        motion->scale[l] = waza_max(high[l] - low[l], 1e-9 * waza_max(fabs(low[l]), 1));

    if (!options->keep_idle) trim(motion, low, high, monitor, aligned);
    for (size_t i = 0; i < demos->count; i++) motion->duration += aligned->items[i].end - aligned->items[i].start;
    motion->duration /= (double)demos->count;
    for (waza_track *track = motion->tracks; track < motion->tracks + demos->channels; track++) {
        if (track->kind != WAZA_TRACK_GRIPPER) continue;
        WAZA_TRY(waza_gripper_learn(aligned, track->latent, monitor, motion, track, arena, err));
        track->latent = 0;
    }
    return WAZA_OK;
}
