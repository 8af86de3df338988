#include "motion/model.h"

#include <math.h>
#include <string.h>

waza_motion *waza_motion_create(const waza_method *method) {
    waza_arena arena = {0};
    waza_motion *motion = WAZA_NEW(&arena, waza_motion, 1);
    if (motion) motion->skill = (waza_skill){method, arena};
    return motion;
}

const char *waza_motion_keep_text(waza_motion *motion, const char *text) {
    return text ? waza_arena_text(&motion->skill.arena, text, strlen(text)) : NULL;
}

static waza_motion *clone_motion(const waza_motion *motion) {
    waza_motion *copy = waza_motion_create(motion->skill.method);
    if (!copy) return NULL;
    const waza_skill own = copy->skill;
    *copy = *motion;
    copy->skill = own;
    waza_arena *arena = &copy->skill.arena;
    const size_t weight_count = motion->latents * motion->size;
    copy->tracks = WAZA_COPY(arena, waza_track, motion->tracks, motion->channel_count);
    copy->switches = WAZA_COPY(arena, waza_switch, motion->switches, motion->switch_count);
    copy->scale = WAZA_COPY(arena, double, motion->scale, motion->latents);
    copy->learnt = WAZA_COPY(arena, double, motion->learnt, weight_count);
    copy->weights = WAZA_COPY(arena, double, motion->weights, weight_count);
    copy->before = motion->before ? WAZA_COPY(arena, double, motion->before, weight_count) : NULL;
    copy->spread = WAZA_COPY(arena, double, motion->spread, motion->rank *weight_count);
    copy->pins = WAZA_COPY(arena, waza_pin, motion->pins, motion->pin_count);
    copy->markers = WAZA_COPY(arena, double, motion->markers, 4 * motion->marker_count);
    copy->costs = WAZA_COPY(arena, double, motion->costs, motion->cost_count);
    copy->robot = waza_motion_keep_text(copy, motion->robot);
    copy->tool_frame = waza_motion_keep_text(copy, motion->tool_frame);
    copy->options = waza_motion_keep_text(copy, motion->options);
    copy->refinement = waza_motion_keep_text(copy, motion->refinement);
    if (!arena->failed) return copy;
    waza_skill_destroy(&copy->skill);
    return NULL;
}

waza_status waza_motion_of(const waza_skill *skill, const waza_motion **motion, waza_error *err) {
    if (!skill || strcmp(skill->method->info.family, "motion") != 0)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "this skill is not a motion");
    *motion = (const waza_motion *)skill;
    return WAZA_OK;
}

waza_status waza_motion_finish(waza_motion *motion, waza_status status, waza_skill **out, waza_error *err) {
    if (status == WAZA_OK && (!motion || motion->skill.arena.failed)) status = waza_out_of_memory(err);
    // Bounded, not merely finite, so that no derivative or square of a path can overflow either.
    for (size_t i = 0; status == WAZA_OK && i < motion->latents * motion->size; i++)
        if (!(fabs(motion->weights[i]) <= 1e30))
            status = waza_fail(err, WAZA_ERR_INPUT, "the path of %s is not finite",
                               waza_latent_track(motion, i / motion->size)->name);
    *out = status == WAZA_OK ? &motion->skill : NULL;
    if (status != WAZA_OK && motion) waza_skill_destroy(&motion->skill);
    return status;
}

waza_status waza_motion_copy_of(const waza_skill *skill, waza_motion **copy, waza_error *err) {
    const waza_motion *original = NULL;
    *copy = NULL;
    WAZA_TRY(waza_motion_of(skill, &original, err));
    *copy = clone_motion(original);
    return *copy ? WAZA_OK : waza_out_of_memory(err);
}

waza_status waza_motion_path(const waza_motion *motion, waza_arena *arena, waza_spline *path, waza_error *err) {
    waza_basis basis;
    WAZA_TRY(waza_basis_init(&basis, motion->shape, arena, err));
    return waza_basis_paths(&basis, motion->weights, motion->latents, arena, path, err);
}

void waza_number_latents(waza_motion *motion) {
    for (size_t c = 0; c < motion->channel_count; c++) {
        waza_track *track = &motion->tracks[c];
        if (track->kind == WAZA_TRACK_SMOOTH) track->latent = motion->latents++;
        if (track->kind != WAZA_TRACK_QUATERNION || track->parts[0] != c) continue;
        for (size_t part = 0; part < 4; part++) motion->tracks[track->parts[part]].latent = motion->latents;
        motion->latents += 3;
    }
}

bool waza_track_settle_limits(waza_track *track) {
    const waza_limits *a = &track->rated, *b = &track->asked;
    track->limits = (waza_limits){fmax(a->min, b->min), fmin(a->max, b->max), fmin(a->speed, b->speed),
                                  fmin(a->acceleration, b->acceleration)};
    return track->limits.min <= track->limits.max && track->limits.speed > 0 && track->limits.acceleration > 0;
}

const waza_track *waza_latent_track(const waza_motion *motion, size_t latent) {
    const waza_track *track = motion->tracks;
    for (; track + 1 < motion->tracks + motion->channel_count; track++) {
        const size_t count = track->kind == WAZA_TRACK_QUATERNION ? 3 : track->kind == WAZA_TRACK_SMOOTH;
        if (latent >= track->latent && latent < track->latent + count) break;
    }
    return track;
}

waza_status waza_motion_inspect(const waza_skill *skill, waza_motion_info *info, waza_error *err) {
    const waza_motion *motion = NULL;
    WAZA_TRY(waza_motion_of(skill, &motion, err));
    *info = (waza_motion_info){motion->channel_count, motion->duration,    motion->rate,         motion->robot,
                               motion->tool_frame,    motion->tool_offset, motion->marker_count, motion->markers};
    return WAZA_OK;
}

waza_motion_channel waza_motion_channel_at(const waza_skill *skill, size_t index) {
    const waza_motion *motion = NULL;
    if (waza_motion_of(skill, &motion, NULL) != WAZA_OK || index >= motion->channel_count)
        return (waza_motion_channel){0};
    const waza_track *track = &motion->tracks[index];
    return (waza_motion_channel){track->name, *track->joint ? track->joint : NULL, track->unit,
                                 waza_track_to_si(track)};
}
