#include "motion/vias.h"

#include "base/linalg.h"
#include "motion/channels.h"
#include "motion/gripper.h"
#include "motion/pinning.h"
#include "motion/reach.h"

#include <string.h>

enum { MAX_VIAS = 1000 };

typedef struct builder {
    waza_motion *motion;
    const waza_monitor *monitor;
    size_t *earlier; // [latents] how many pins each has been given
    size_t old_pins; // pins below this index are from earlier calls, and may be replaced
    bool *renewed;   // [old_pins]
    double *rows, *latent, *near, *values;
} builder;

static void drop_marker(waza_motion *motion, double fraction) {
    size_t kept = 0;
    for (size_t i = 0; i < motion->marker_count; i++)
        if (!waza_same_moment(motion->markers[4 * i], fraction))
            memmove(motion->markers + 4 * kept++, motion->markers + 4 * i, 4 * sizeof(double));
    motion->marker_count = kept;
}

static waza_status add_pin(builder *b, waza_pin pin, waza_error *err) {
    waza_motion *motion = b->motion;
    // A latent's first pin has nothing to clash with, which keeps a via-point on many channels quick.
    size_t at = b->earlier[pin.latent]++ ? 0 : motion->pin_count;
    for (const waza_pin *old = motion->pins + at; at < motion->pin_count; at++, old++)
        if (old->latent == pin.latent && old->order == pin.order && waza_same_moment(old->fraction, pin.fraction))
            break;
    if (at == motion->pin_count) {
        motion->pins[motion->pin_count++] = pin;
        return WAZA_OK;
    }
    const double old = motion->pins[at].value, per_second = pin.order ? 1 / motion->duration : 1;
    const bool differs = fabs(old - pin.value) > 1e-7 * motion->scale[pin.latent];
    const waza_track *track = waza_latent_track(motion, pin.latent);
    if (differs && (at >= b->old_pins || b->renewed[at]))
        return waza_fail(err, WAZA_ERR_ARGUMENT, "contradictory via-points: at %g, %s cannot %s both %g and %g",
                         pin.fraction, track->name, pin.order ? "move at" : "be", old * per_second,
                         pin.value * per_second);
    if (differs)
        waza_note(b->monitor, "the via-point of %s at %g takes the place of an earlier one", track->name, pin.fraction);
    if (differs && pin.order == 0 && *track->joint) drop_marker(motion, pin.fraction);
    if (at < b->old_pins) b->renewed[at] = true;
    motion->pins[at] = pin;
    return WAZA_OK;
}

static bool is_given(const waza_via *via, size_t channel) {
    return !via->skip || !via->skip[channel];
}

// Pins the one latent of a smooth channel, or for a quaternion's w all three.
static waza_status pin_channel(builder *b, size_t channel, double fraction, size_t order, waza_error *err) {
    const waza_track *track = &b->motion->tracks[channel];
    const size_t count =
        track->kind == WAZA_TRACK_QUATERNION ? 3 * (track->parts[0] == channel) : track->kind == WAZA_TRACK_SMOOTH;
    for (size_t l = track->latent; l < track->latent + count; l++)
        WAZA_TRY(add_pin(b, (waza_pin){fraction, b->latent[l], order, l}, err));
    return WAZA_OK;
}

static waza_status add_position(builder *b, const waza_via *via, double fraction, double pinned_at, waza_error *err) {
    waza_motion *motion = b->motion;
    waza_decode(motion, fraction, b->latent, b->near);
    for (size_t c = 0; c < via->count; c++) b->values[c] = is_given(via, c) ? via->values[c] : b->near[c];
    waza_align(motion->tracks, via->count, b->near, b->values);
    WAZA_TRY(waza_encode(motion, "a via-point", b->values, via->skip, b->latent, err));
    for (size_t c = 0; c < via->count; c++) {
        waza_track *track = &motion->tracks[c];
        if (!is_given(via, c)) continue;
        if (track->period > 0 && b->values[c] != via->values[c])
            waza_note(b->monitor, "%s wraps around, so %g is taken as %g, which lies nearer", track->name,
                      via->values[c], b->values[c]);
        if (b->values[c] < track->limits.min || b->values[c] > track->limits.max)
            return waza_fail(err, WAZA_ERR_INFEASIBLE,
                             "the via-point at %.4g s puts %s%s%s at %g, past its position limits of %g and %g",
                             fraction * motion->duration, track->name, *track->joint ? ", the joint " : "",
                             track->joint, b->values[c], track->limits.min, track->limits.max);
        if (track->kind == WAZA_TRACK_GRIPPER) WAZA_TRY(waza_gripper_pass(motion, track, fraction, b->values[c], err));
        WAZA_TRY(pin_channel(b, c, pinned_at, 0, err));
    }
    return WAZA_OK;
}

static waza_status add_velocity(builder *b, const waza_via *via, double fraction, waza_error *err) {
    const waza_motion *motion = b->motion;
    memset(b->latent, 0, motion->latents * sizeof *b->latent);
    for (size_t c = 0; c < via->count; c++) {
        const waza_track *track = &motion->tracks[c];
        if (!is_given(via, c)) continue;
        const bool settled = motion->shape.end < 1 && fraction == motion->shape.end;
        if ((track->kind != WAZA_TRACK_SMOOTH || settled) && via->values[c] != 0)
            return waza_fail(err, WAZA_ERR_ARGUMENT, "the velocity of %s can only be 0 or _ %s", track->name,
                             settled ? "once the motion has settled" : "as it is a gripper or part of a quaternion");
        if (track->kind == WAZA_TRACK_SMOOTH) b->latent[track->latent] = via->values[c] * motion->duration;
        WAZA_TRY(pin_channel(b, c, fraction, 1, err));
    }
    return WAZA_OK;
}

// Every joint of the arm is pinned, so the marker stays exact whatever is done to the path later.
static waza_status add_marker(builder *b, const waza_via *via, double fraction, const waza_robot *robot,
                              waza_arena *arena, waza_error *err) {
    waza_motion *motion = b->motion;
    waza_body body;
    WAZA_TRY(waza_body_init(&body, motion, robot, "a tool position", arena, err));
    WAZA_TRY(waza_reach(&body, via->values, b->latent, arena, err));
    for (size_t j = 0; j < robot->joint_count; j++)
        if (robot->joints[j].moves_tool)
            WAZA_TRY(pin_channel(b, (size_t)(body.tracks[j] - motion->tracks), fraction, 0, err));
    drop_marker(motion, fraction);
    double *marker = motion->markers + 4 * motion->marker_count++;
    marker[0] = fraction;
    memcpy(marker + 1, via->values, 3 * sizeof *marker);
    return WAZA_OK;
}

static waza_status check_via(const waza_motion *motion, const waza_via *via, double *fraction, waza_error *err) {
    const double whole = via->in_seconds ? motion->duration : 1;
    if (!(via->time >= 0 && via->time <= whole * (1 + 1e-9)))
        return waza_fail(err, WAZA_ERR_ARGUMENT,
                         "a via-point's time is %g; it must be a fraction from 0 to 1, or from 0s to %.9gs", via->time,
                         motion->duration);
    *fraction = waza_min(via->time / whole, 1);
    const bool tool = via->kind == WAZA_VIA_TOOL;
    if (via->count != (tool ? 3 : motion->channel_count))
        return waza_fail(err, WAZA_ERR_ARGUMENT,
                         tool
                             ? "the tool position at %g has %zu values; it needs x, y and z%.0zu"
                             : "the via-point at %g has %zu values, but the motion has %zu channels; _ leaves one free",
                         via->time, via->count, tool ? 0 : motion->channel_count);
    for (size_t c = 0; c < via->count; c++)
        if (is_given(via, c) ? !(fabs(via->values[c]) <= 1e15) : tool)
            return waza_fail(err, WAZA_ERR_ARGUMENT,
                             "value %zu of the via-point at %g must be a finite number within ±1e15", c + 1, via->time);
    return WAZA_OK;
}

// Moving a switch for one via-point may undo another.
static waza_status check_grippers(const waza_motion *motion, const waza_via *via, waza_error *err) {
    const double fraction = waza_min(via->time / (via->in_seconds ? motion->duration : 1), 1);
    for (size_t c = 0; via->kind == WAZA_VIA_POSITION && c < via->count; c++) {
        const waza_track *track = &motion->tracks[c];
        if (track->kind == WAZA_TRACK_GRIPPER && is_given(via, c) &&
            fabs(waza_gripper_at(motion, track, fraction, NULL) - via->values[c]) > 0.1 * (track->high - track->low))
            return waza_fail(err, WAZA_ERR_ARGUMENT,
                             "contradictory via-points: %s cannot be %g at %g with the switches it has", track->name,
                             via->values[c], fraction);
    }
    return WAZA_OK;
}

waza_status waza_add_vias(waza_motion *motion, const waza_basis *basis, const waza_via *vias, size_t count,
                          const waza_robot *robot, const waza_monitor *monitor, waza_arena *arena, waza_error *err) {
    if (count > MAX_VIAS) return waza_fail(err, WAZA_ERR_ARGUMENT, "%zu via-points; the limit is %d", count, MAX_VIAS);
    const size_t latents = motion->latents, size = motion->size;
    builder b = {motion,
                 monitor,
                 WAZA_NEW(arena, size_t, latents),
                 motion->pin_count,
                 WAZA_NEW(arena, bool, motion->pin_count),
                 WAZA_NEW(arena, double, WAZA_ORDERS *size),
                 WAZA_NEW(arena, double, latents),
                 WAZA_NEW(arena, double, motion->channel_count),
                 WAZA_NEW(arena, double, motion->channel_count)};
    waza_pin *pins = WAZA_NEW(&motion->skill.arena, waza_pin, motion->pin_count + count * latents);
    double *markers = WAZA_NEW(&motion->skill.arena, double, 4 * (motion->marker_count + count));
    if (!pins || !markers || arena->failed) return waza_out_of_memory(err);
    motion->pins = memcpy(pins, motion->pins, motion->pin_count * sizeof *pins);
    motion->markers = memcpy(markers, motion->markers, 4 * motion->marker_count * sizeof *markers);
    for (size_t i = 0; i < motion->pin_count; i++) b.earlier[pins[i].latent]++;

    for (const waza_via *via = vias; via < vias + count; via++) {
        double fraction = 0;
        WAZA_TRY(check_via(motion, via, &fraction, err));
        const double pinned_at = waza_min(fraction, motion->shape.end);
        waza_basis_rows(basis, pinned_at, b.rows);
        for (size_t l = 0; l < latents; l++) b.latent[l] = waza_dot(b.rows, motion->weights + l * size, size);
        if (via->kind == WAZA_VIA_TOOL) WAZA_TRY(add_marker(&b, via, pinned_at, robot, arena, err));
        else if (via->kind == WAZA_VIA_VELOCITY) WAZA_TRY(add_velocity(&b, via, pinned_at, err));
        else WAZA_TRY(add_position(&b, via, fraction, pinned_at, err));
    }
    for (size_t i = 0; i < count; i++) WAZA_TRY(check_grippers(motion, &vias[i], err));
    return WAZA_OK;
}
