// Runs a motion in a control loop. Its command is the path, plus an offset that glides from where the robot stood, or
// to a new goal.
#include "base/linalg.h"
#include "motion/channels.h"
#include "motion/limits.h"
#include "motion/methods.h"

#include <string.h>

// After a stall the motion carries on from where it was: it never catches up by more than this many periods.
static const double LONGEST_STEP = 2;
static const double SHORTEST_STOP = 0.25; // s
// The peak speed and acceleration of a minimum-jerk move of unit length and duration.
static const double PEAK_SPEED = 1.875, PEAK_ACCELERATION = 5.774;

typedef struct player {
    waza_controller controller;
    waza_motion *motion; // its own copy, in whose arena this lives
    waza_spline path, offset;
    waza_limits *limits; // [latents]
    double *reach;       // [latents] a move this long may take the motion's whole duration
    bool limited;
    double *latent, *previous, *scratch; // [latents], [latents], [WAZA_ORDERS + 1, latents]
    double *command;                     // [channels]

    bool started, offsetting, halting;
    double last_time, origin;  // on the caller's clock; the origin moves on by any time that a stall lost
    double elapsed;            // since the first step
    double lead_in;            // seconds before the path starts
    double glide_start, glide; // the offset's own span
    double halt_start, stop;   // when the halt came, and how long it takes
} player;

static void reset(waza_controller *controller) {
    player *p = (player *)controller;
    p->started = p->offsetting = p->halting = false;
    p->elapsed = p->lead_in = p->glide_start = p->glide = 0;
    memset(p->offset.knots, 0, p->offset.width * 2 * WAZA_ORDERS * sizeof(double));
}

// Seconds for a move of `distance` [latents] that is as gentle as the motion, and uses at most half of each limit.
static double glide_time(const player *p, const double *distance) {
    double seconds = 0;
    for (size_t l = 0; l < p->motion->latents; l++) {
        const double length = fabs(distance[l]);
        seconds = waza_max(p->motion->duration * sqrt(length / p->reach[l]), seconds);
        seconds = waza_max(2 * PEAK_SPEED * length / p->limits[l].speed, seconds);
        seconds = waza_max(sqrt(2 * PEAK_ACCELERATION * length / p->limits[l].acceleration), seconds);
    }
    return seconds;
}

static double *offset_knot(const player *p, size_t knot, size_t order) {
    return p->offset.knots + (knot * WAZA_ORDERS + order) * p->offset.width;
}

static double glide_fraction(const player *p) {
    return p->glide > 0 ? (p->elapsed - p->glide_start) / p->glide : 2;
}

// Turns `channels` into their distance from the path at `fraction`, in `distance` [latents].
static waza_status distance_from_path(player *p, const char *what, double fraction, const double *channels,
                                      double tolerance, double *distance, waza_error *err) {
    const size_t latents = p->motion->latents;
    double *on_path = p->scratch + WAZA_ORDERS * latents;
    waza_spline_at(&p->path, fraction, 0, on_path);
    WAZA_TRY(waza_encode(p->motion, what, channels, NULL, memcpy(distance, on_path, latents * sizeof *distance), err));
    for (size_t l = 0; l < latents; l++) {
        const double slack = tolerance * p->reach[l];
        if (distance[l] < p->limits[l].min - slack || distance[l] > p->limits[l].max + slack)
            return waza_fail(err, WAZA_ERR_INFEASIBLE, "%s: %s is %g, past its position limits of %g and %g", what,
                             waza_latent_track(p->motion, l)->name, distance[l], p->limits[l].min, p->limits[l].max);
        distance[l] -= on_path[l];
    }
    return WAZA_OK;
}

// The path waits while the robot comes to its start. A goal that was set beforehand is glided to afterwards.
static waza_status start(player *p, double time, const double *observation, waza_error *err) {
    const size_t latents = p->motion->latents;
    double *distance = p->scratch;
    memset(distance, 0, latents * sizeof *distance);
    if (observation) WAZA_TRY(distance_from_path(p, "the first observation", 0, observation, 1e-3, distance, err));
    p->lead_in = glide_time(p, distance);
    p->glide = p->offsetting
                   ? waza_max(p->lead_in + p->motion->duration, p->lead_in + glide_time(p, offset_knot(p, 1, 0)))
                   : p->lead_in;
    p->offsetting = p->glide > 0;
    memcpy(offset_knot(p, 0, 0), distance, latents * sizeof *distance);
    waza_spline_at(&p->path, 0, 0, p->previous);
    waza_add_scaled(p->previous, 1, distance, latents);
    p->started = true, p->origin = p->last_time = time;
    return WAZA_OK;
}

// The path alone keeps the limits. With an offset on top it may not, so then each step is held to them.
static bool hold_to_limits(player *p, double interval) {
    bool held = false;
    for (size_t l = 0; l < p->motion->latents; l++) {
        const waza_limits *limits = &p->limits[l];
        const double wanted = waza_clamp(p->latent[l], limits->min, limits->max);
        const double most = isfinite(limits->speed) ? limits->speed * interval : INFINITY;
        p->latent[l] = waza_clamp(wanted, p->previous[l] - most, p->previous[l] + most);
        held = held || p->latent[l] != wanted;
    }
    return held;
}

static waza_status advance(player *p, double time, const double *observation, waza_run_state *state, waza_error *err) {
    if (!isfinite(time)) return waza_fail(err, WAZA_ERR_ARGUMENT, "the time is %g", time);
    if (!p->started) WAZA_TRY(start(p, time, observation, err));
    if (time < p->last_time)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "time runs backwards, from %.9g to %.9g", p->last_time, time);
    const double interval = waza_min(time - p->last_time, LONGEST_STEP / p->controller.ports.rate);
    if (interval < time - p->last_time) p->origin = time - (p->last_time - p->origin + interval);
    p->last_time = time;
    p->elapsed = time - p->origin;
    bool stopped = false;
    if (p->halting) { // the pace falls evenly to nothing
        const double since = waza_min(p->elapsed - p->halt_start, p->stop);
        stopped = since == p->stop;
        p->elapsed = p->halt_start + since - since * since / (2 * p->stop);
    }
    const double fraction = (p->elapsed - p->lead_in) / p->motion->duration;
    waza_spline_at(&p->path, fraction, 0, p->latent);
    bool finished = fraction >= 1 - 1e-12;
    if (p->offsetting) {
        waza_spline_at(&p->offset, glide_fraction(p), 0, p->scratch);
        waza_add_scaled(p->latent, 1, p->scratch, p->motion->latents);
        if (p->limited && hold_to_limits(p, interval)) finished = stopped = false;
        finished = finished && glide_fraction(p) >= 1 - 1e-12;
    }
    waza_decode(p->motion, fraction, p->latent, p->command);
    double *free_buffer = p->previous;
    p->previous = p->latent, p->latent = free_buffer;
    *state = finished ? WAZA_SUCCESS : stopped ? WAZA_HALTED : WAZA_RUNNING;
    return WAZA_OK;
}

static waza_status step(waza_controller *controller, double time, const double *observation, double *action,
                        waza_run_state *state, waza_error *err) {
    player *p = (player *)controller;
    *state = WAZA_FAILURE;
    const waza_status status = advance(p, time, observation, state, err);
    if (p->started) memcpy(action, p->command, p->motion->channel_count * sizeof *action);
    return status;
}

// The new glide takes over the old one's position, velocity and acceleration.
static waza_status set(waza_controller *controller, const char *name, const double *values, size_t count,
                       waza_error *err) {
    player *p = (player *)controller;
    const size_t latents = p->motion->latents;
    if (strcmp(name, "goal") != 0)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "a motion has no parameter \"%s\"; it has goal", name);
    if (count != p->motion->channel_count)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "the goal has %zu values, but the motion has %zu channels", count,
                         p->motion->channel_count);
    double *target = p->latent, *now = p->scratch, *move = now + WAZA_ORDERS * latents;
    WAZA_TRY(distance_from_path(p, "the goal", 1, values, 0, target, err));
    for (size_t order = 0; order < WAZA_ORDERS; order++)
        waza_spline_at(&p->offset, p->started ? glide_fraction(p) : 0, order, now + order * latents);
    for (size_t l = 0; l < latents; l++) move[l] = target[l] - now[l];
    const double left = p->lead_in + p->motion->duration - p->elapsed;
    const double glide =
        waza_max(waza_max(left, glide_time(p, move)), waza_max(p->glide_start + p->glide - p->elapsed, 1e-9));
    for (size_t order = 0; order < WAZA_ORDERS; order++) {
        memcpy(offset_knot(p, 0, order), now + order * latents, latents * sizeof *now);
        waza_scale(offset_knot(p, 0, order),
                   p->started && p->glide > 0 ? pow(glide / p->glide, (double)order) : order == 0, latents);
    }
    memcpy(offset_knot(p, 1, 0), target, latents * sizeof *target);
    p->glide_start = p->elapsed, p->glide = glide, p->offsetting = true;
    return WAZA_OK;
}

static void halt(waza_controller *controller) {
    player *p = (player *)controller;
    if (p->halting) return;
    p->halting = true, p->halt_start = p->elapsed, p->stop = p->started ? SHORTEST_STOP : 1e-12;
    waza_spline_at(&p->path, (p->elapsed - p->lead_in) / p->motion->duration, 1, p->scratch);
    for (size_t l = 0; p->started && l < p->motion->latents; l++)
        p->stop = waza_max(2 * fabs(p->scratch[l]) / p->motion->duration / p->limits[l].acceleration, p->stop);
}

static void destroy(waza_controller *controller) {
    waza_skill_destroy(&((player *)controller)->motion->skill);
}

static waza_status build(waza_motion *motion, double rate, waza_controller **out, waza_error *err) {
    waza_arena *arena = &motion->skill.arena;
    const size_t latents = motion->latents, count = motion->channel_count;
    player *p = WAZA_NEW(arena, player, 1);
    waza_channel *channels = WAZA_NEW(arena, waza_channel, count);
    if (!p) return waza_out_of_memory(err);
    *p =
        (player){.controller =
                     {{channels, channels, count, count, WAZA_COMMAND_POSITION, rate}, reset, step, set, halt, destroy},
                 .motion = motion,
                 .offset = {1, latents, 1, WAZA_NEW(arena, double, latents * 2 * WAZA_ORDERS)},
                 .limits = WAZA_NEW(arena, waza_limits, latents),
                 .reach = WAZA_NEW(arena, double, latents),
                 .limited = waza_has_limits(motion),
                 .latent = WAZA_NEW(arena, double, latents),
                 .previous = WAZA_NEW(arena, double, latents),
                 .scratch = WAZA_NEW(arena, double, (WAZA_ORDERS + 1) * latents),
                 .command = WAZA_NEW(arena, double, count)};
    if (arena->failed) return waza_out_of_memory(err);
    WAZA_TRY(waza_safe_path(motion, arena, &p->path, err));
    for (size_t c = 0; c < count; c++) channels[c] = (waza_channel){motion->tracks[c].name, motion->tracks[c].unit, 1};
    double largest = 0;
    for (size_t l = 0; l < latents; l++) largest = waza_max(largest, motion->scale[l]);
    for (size_t l = 0; l < latents; l++) {
        const waza_track *track = waza_latent_track(motion, l);
        p->limits[l] = track->limits;
        // A channel that stood still has no pace of its own, so it borrows a cautious one.
        p->reach[l] =
            waza_max(motion->scale[l], *track->unit ? 0.2 / waza_track_to_si(track) : waza_max(0.01 * largest, 1e-3));
    }
    *out = &p->controller;
    return WAZA_OK;
}

waza_status waza_motion_controller(const waza_skill *skill, double rate, waza_controller **out, waza_error *err) {
    waza_motion *motion = NULL;
    WAZA_TRY(waza_motion_copy_of(skill, &motion, err));
    const waza_status status = build(motion, rate, out, err);
    if (status != WAZA_OK) waza_skill_destroy(&motion->skill);
    return status;
}
