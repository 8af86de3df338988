#include "motion/limits.h"

#include "base/linalg.h"

#include <stdio.h>
#include <string.h>

enum { PROBES_PER_PIECE = 4 };

double waza_bound(const waza_motion *motion, const waza_track *track, size_t order, double side) {
    const waza_limits *limits = &track->limits;
    if (order == 0) return side > 0 ? limits->max : limits->min;
    return side * motion->duration * (order == 1 ? limits->speed : limits->acceleration * motion->duration);
}

static bool is_limited(const waza_motion *motion, size_t order) {
    for (const waza_track *track = motion->tracks; track < motion->tracks + motion->channel_count; track++)
        if (isfinite(waza_bound(motion, track, order, 1)) || isfinite(waza_bound(motion, track, order, -1)))
            return true;
    return false;
}

bool waza_has_limits(const waza_motion *motion) {
    return is_limited(motion, 0) || is_limited(motion, 1) || is_limited(motion, 2);
}

typedef struct probes {
    const waza_spline *path;
    size_t order, last;
    double *values;  // [last + 1, latents]
    double *scratch; // [latents]
} probes;

// Moves from the highest probe to the top of the parabola through its neighbours.
static void sharpen_peak(const probes *p, size_t index, waza_breach *peak) {
    const size_t width = p->path->width, middle = index == 0 ? 1 : index == p->last ? index - 1 : index;
    const double *v = p->values + middle * width + peak->track->latent;
    const double before = *(v - width), after = v[width], bend = before - 2 * *v + after;
    if (peak->side * bend >= 0) return;
    const double place =
        waza_clamp((double)middle + waza_clamp((before - after) / (2 * bend), -1, 1), 0, (double)p->last);
    const double fraction = p->path->end * place / (double)p->last;
    waza_spline_at(p->path, fraction, p->order, p->scratch);
    if (peak->side * (p->scratch[peak->track->latent] - peak->value) > 0)
        peak->fraction = fraction, peak->value = p->scratch[peak->track->latent];
}

static bool scan_side(const waza_motion *motion, const probes *p, const waza_track *track, double side,
                      waza_arena *arena, waza_breaches *breaches) {
    const double bound = waza_bound(motion, track, p->order, side);
    if (!isfinite(bound)) return true;
    // A path that rests on a position limit must not be refused for rounding; waza_decode() clamps that off.
    const double slack = p->order == 0 ? 1e-7 * motion->scale[track->latent] + 1e-12 * fabs(bound) : 0;
    const size_t width = p->path->width;
    for (size_t i = 0; i <= p->last; i++) {
        const double *v = p->values + i * width + track->latent;
        const double rise = i > 0 ? side * (*v - *(v - width)) : 0, fall = i < p->last ? side * (*v - v[width]) : 0;
        if (rise < 0 || fall < 0 || side * (*v - bound) + rise + fall <= slack) continue;
        waza_breach peak = {track, p->order, side, p->path->end * (double)i / (double)p->last, *v, bound};
        sharpen_peak(p, i, &peak);
        if (side * (peak.value - bound) <= slack) continue;
        breaches->items = waza_arena_grow(arena, breaches->items, breaches->count, sizeof peak);
        if (!breaches->items) return false;
        breaches->items[breaches->count++] = peak;
    }
    return true;
}

waza_status waza_find_breaches(const waza_motion *motion, const waza_spline *path, size_t orders, waza_arena *arena,
                               waza_breaches *breaches, waza_error *err) {
    *breaches = (waza_breaches){0};
    probes p = {.path = path, .last = PROBES_PER_PIECE * path->pieces};
    for (; p.order < orders; p.order++) {
        if (!is_limited(motion, p.order)) continue;
        if (!p.values) p.values = WAZA_NEW(arena, double, (p.last + 2) * path->width);
        if (!p.values) return waza_out_of_memory(err);
        p.scratch = p.values + (p.last + 1) * path->width;
        for (size_t i = 0; i <= p.last; i++)
            waza_spline_at(path, path->end * (double)i / (double)p.last, p.order, p.values + i * path->width);
        for (const waza_track *track = motion->tracks; track < motion->tracks + motion->channel_count; track++)
            if (track->kind == WAZA_TRACK_SMOOTH && !(scan_side(motion, &p, track, 1, arena, breaches) &&
                                                      scan_side(motion, &p, track, -1, arena, breaches)))
                return waza_out_of_memory(err);
    }
    return WAZA_OK;
}

// By how much the motion must be slowed; a position, which slowing cannot cure, ranks above any.
static double severity(const waza_motion *motion, const waza_breach *breach) {
    if (breach->order == 0) return 1e100 * fabs(breach->value - breach->bound) / motion->scale[breach->track->latent];
    return breach->order == 1 ? breach->value / breach->bound : sqrt(breach->value / breach->bound);
}

static double round_up(double value) {
    const double unit = pow(10, floor(log10(value)) - 3);
    return ceil(value / unit * (1 + 1e-9)) * unit;
}

waza_status waza_refuse_breaches(const waza_motion *motion, const waza_breaches *breaches, const char *lead,
                                 waza_error *err) {
    if (breaches->count == 0) return WAZA_OK;
    const waza_breach *worst = breaches->items;
    for (size_t i = 1; i < breaches->count; i++)
        if (severity(motion, &breaches->items[i]) > severity(motion, worst)) worst = &breaches->items[i];
    const waza_track *track = worst->track;
    char who[2 * WAZA_NAME_SIZE + 16];
    const bool renamed = *track->joint && strcmp(track->joint, track->name) != 0;
    snprintf(who, sizeof who, renamed ? "%s (joint %s)" : "%s%.0s", track->name, track->joint);
    const double time = worst->fraction * motion->duration, per_second = pow(motion->duration, -(double)worst->order);
    const char *space = *track->unit ? " " : "";
    if (worst->order == 0) {
        const bool looks_like_degrees = strcmp(track->unit, "rad") == 0 && fabs(worst->value) > 4 * M_PI;
        return waza_fail(err, WAZA_ERR_INFEASIBLE, "%s%s reaches %.6g%s%s at %.4g s, past its position limit of %.6g%s",
                         lead, who, worst->value, space, track->unit, time, worst->bound,
                         looks_like_degrees ? "; if the angles are in degrees, give --degrees" : "");
    }
    return waza_fail(
        err, WAZA_ERR_INFEASIBLE,
        "%s%s reaches %.6g%s%s/s%s at %.4g s, past its %s limit of %.6g; the shortest duration that fits is %.4g s",
        lead, who, fabs(worst->value) * per_second, space, track->unit, worst->order == 1 ? "" : "²", time,
        worst->order == 1 ? "speed" : "acceleration", fabs(worst->bound) * per_second,
        round_up(motion->duration * severity(motion, worst)));
}

waza_status waza_safe_path(const waza_motion *motion, waza_arena *arena, waza_spline *path, waza_error *err) {
    waza_breaches breaches;
    WAZA_TRY(waza_motion_path(motion, arena, path, err));
    WAZA_TRY(waza_find_breaches(motion, path, WAZA_ORDERS, arena, &breaches, err));
    return waza_refuse_breaches(motion, &breaches, "", err);
}

waza_status waza_motion_check(const waza_skill *skill, waza_error *err) {
    const waza_motion *motion = NULL;
    WAZA_TRY(waza_motion_of(skill, &motion, err));
    if (!waza_has_limits(motion)) return WAZA_OK;
    waza_arena arena = {0};
    waza_spline path;
    const waza_status status = waza_safe_path(motion, &arena, &path, err);
    waza_arena_release(&arena);
    return status;
}
