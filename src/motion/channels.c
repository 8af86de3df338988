#include "motion/channels.h"

#include "base/linalg.h"
#include "data/names.h"
#include "motion/gripper.h"
#include "motion/orientation.h"

#include <math.h>

static bool leads_quaternion(const waza_track *track, size_t channel) {
    return track->kind == WAZA_TRACK_QUATERNION && track->parts[0] == channel;
}

static void scatter(const waza_track *track, const double quaternion[4], double *channels) {
    for (size_t i = 0; i < 4; i++) channels[track->parts[i]] = quaternion[i];
}

void waza_decode(const waza_motion *motion, double fraction, const double *latent, double *channels) {
    for (size_t c = 0; c < motion->channel_count; c++) {
        const waza_track *track = &motion->tracks[c];
        if (__builtin_expect(track->kind == WAZA_TRACK_SMOOTH, 1)) {
            // The limit check lets rounding errors through; this takes them off.
            channels[c] = waza_clamp(latent[track->latent], track->limits.min, track->limits.max);
        } else if (track->kind == WAZA_TRACK_GRIPPER) {
            channels[c] = waza_gripper_at(motion, track, fraction, NULL);
        } else if (leads_quaternion(track, c)) {
            double quaternion[4];
            waza_quaternion_exp(track->reference, latent + track->latent, quaternion);
            scatter(track, quaternion, channels);
        }
    }
}

void waza_decode_rate(const waza_motion *motion, double fraction, const double *latent, double fraction_rate,
                      const double *latent_rate, double *rates) {
    for (size_t c = 0; c < motion->channel_count; c++) {
        const waza_track *track = &motion->tracks[c];
        if (track->kind == WAZA_TRACK_SMOOTH) {
            rates[c] = latent_rate[track->latent];
        } else if (track->kind == WAZA_TRACK_GRIPPER) {
            waza_gripper_at(motion, track, fraction, &rates[c]);
            rates[c] *= fraction_rate;
        } else if (leads_quaternion(track, c)) {
            double change[4];
            waza_quaternion_exp_rate(track->reference, latent + track->latent, latent_rate + track->latent, change);
            scatter(track, change, rates);
        }
    }
}

waza_status waza_encode(const waza_motion *motion, const char *what, const double *channels, const bool *skip,
                        double *latent, waza_error *err) {
    for (size_t c = 0; c < motion->channel_count; c++) {
        const waza_track *track = &motion->tracks[c];
        if (track->kind == WAZA_TRACK_QUATERNION && skip && skip[c] != skip[track->parts[0]])
            return waza_fail(err, WAZA_ERR_ARGUMENT, "%s: give all four parts of the quaternion with %s, or none", what,
                             track->name);
        if (skip && skip[c]) continue;
        if (!(fabs(channels[c]) <= 1e15))
            return waza_fail(err, WAZA_ERR_INPUT, "%s: %s is %g, not a finite number within ±1e15", what, track->name,
                             channels[c]);
        if (track->kind == WAZA_TRACK_SMOOTH) latent[track->latent] = channels[c];
        if (!leads_quaternion(track, c)) continue;
        double near[4], quaternion[4];
        waza_quaternion_exp(track->reference, latent + track->latent, near);
        if (!waza_quaternion_gather(track, channels, near, quaternion))
            return waza_fail(err, WAZA_ERR_INPUT, "%s: the quaternion with %s is not of unit length", what,
                             track->name);
        waza_quaternion_log(track->reference, quaternion, latent + track->latent);
    }
    return WAZA_OK;
}

void waza_align(const waza_track *tracks, size_t count, const double *near, double *channels) {
    for (size_t c = 0; c < count; c++) {
        const waza_track *track = &tracks[c];
        if (track->period > 0) channels[c] -= track->period * round((channels[c] - near[c]) / track->period);
        if (!leads_quaternion(track, c)) continue;
        double agreement = 0;
        for (size_t i = 0; i < 4; i++) agreement += channels[track->parts[i]] * near[track->parts[i]];
        for (size_t i = 0; agreement < 0 && i < 4; i++) channels[track->parts[i]] *= -1;
    }
}

size_t waza_position_channels(const waza_motion *motion, size_t channels[3]) {
    size_t named[3] = {SIZE_MAX, SIZE_MAX, SIZE_MAX}, smooth = 0;
    for (size_t c = 0; c < motion->channel_count; c++) {
        if (motion->tracks[c].kind != WAZA_TRACK_SMOOTH) continue;
        if (smooth < 3) channels[smooth] = c;
        smooth++;
        const int axis = waza_name_axis(waza_name_split(motion->tracks[c].name));
        if (axis >= 0 && named[axis] == SIZE_MAX) named[axis] = c;
    }
    if (named[0] == SIZE_MAX || named[1] == SIZE_MAX)
        return !motion->robot && (smooth == 2 || smooth == 3) ? smooth : 0;
    memcpy(channels, named, sizeof named);
    return named[2] == SIZE_MAX ? 2 : 3;
}
