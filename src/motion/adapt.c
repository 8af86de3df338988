// Conditions a motion on via-points.
#include "base/linalg.h"
#include "motion/limits.h"
#include "motion/posterior.h"
#include "motion/space.h"
#include "motion/vias.h"

// How many deviations of the demonstrations the path may follow; the smooth prior takes it the rest of the way.
static const double REACH = 3;
// A path that swings this many times further than its via-points ask, and beyond its range, is not what was meant.
static const double WILDEST_SWING = 6;

static double largest(const double *values, size_t count) {
    double size = 0;
    for (size_t i = 0; i < count; i++) size = waza_max(fabs(values[i]), size);
    return size;
}

// The weights only bound the swing, so where they look wild the path itself is measured.
static waza_status measure_swing(const waza_basis *basis, const double *change, double allowed, waza_arena *arena,
                                 double *swing, waza_error *err) {
    *swing = largest(change, basis->size);
    if (*swing <= allowed) return WAZA_OK;
    waza_spline path;
    WAZA_TRY(waza_basis_paths(basis, change, 1, arena, &path, err));
    *swing = 0;
    for (size_t i = 0; i <= path.pieces; i++) *swing = waza_max(fabs(path.knots[i * WAZA_ORDERS]), *swing);
    return WAZA_OK;
}

static waza_status check_latent(const waza_posterior *posterior, const waza_basis *basis, size_t l,
                                const double *change, waza_arena *arena, waza_error *err) {
    const waza_motion *motion = posterior->motion;
    const waza_pinning *pinning = &posterior->pinning;
    const size_t size = motion->size, sites = pinning->site_count;
    double asked = 0, left = 0;
    for (const size_t *site = pinning->held + l * sites; site < pinning->held + l * sites + pinning->counts[l];
         site++) {
        double miss = pinning->miss[l * sites + *site];
        for (size_t m = 0; m < motion->rank; m++)
            miss -= posterior->shown[(*site * motion->rank + m) * motion->latents + l] * posterior->amounts[m];
        const double as_distance = pinning->sites[*site].order ? 0.1 : 1;
        asked = waza_max(as_distance * fabs(miss), asked);
        left = waza_max(as_distance * fabs(miss - waza_dot(pinning->rows + *site * size, change, size)), left);
    }
    const double allowed = waza_max(WILDEST_SWING * asked, motion->scale[l]);
    double swing = 0;
    WAZA_TRY(measure_swing(basis, change, allowed, arena, &swing, err));
    if (swing <= allowed && left <= 1e-6 * waza_max(asked, motion->scale[l])) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_ARGUMENT,
                     "contradictory via-points: those of %s lie too close to each other, or to the "
                     "start or goal, for how much they differ; the path would swing by %.3g",
                     waza_latent_track(motion, l)->name, swing);
}

static waza_status condition(waza_motion *motion, const waza_basis *basis, waza_arena *arena, waza_error *err) {
    const size_t count = motion->latents * motion->size;
    waza_posterior posterior;
    WAZA_TRY(waza_posterior_init(&posterior, motion, basis, arena, err));
    double *change = WAZA_NEW(arena, double, count);
    if (!change) return waza_out_of_memory(err);
    waza_posterior_widen(&posterior);
    waza_posterior_infer(&posterior, posterior.pinning.miss, REACH);
    waza_posterior_correct(&posterior, posterior.pinning.miss, posterior.amounts, change);
    for (size_t l = 0; l < motion->latents; l++)
        WAZA_TRY(check_latent(&posterior, basis, l, change + l * motion->size, arena, err));
    waza_add_scaled(motion->weights, 1, change, count);
    waza_add_spread(motion, posterior.amounts, motion->weights);
    return WAZA_OK;
}

// An overshoot past a position limit is waza's own doing, so it is bent back. Speed is left for the user to decide on.
static waza_status keep_limits(waza_motion *motion, const waza_basis *basis, waza_arena *arena, waza_error *err) {
    waza_spline path;
    waza_breaches breaches;
    WAZA_TRY(waza_basis_paths(basis, motion->weights, motion->latents, arena, &path, err));
    WAZA_TRY(waza_find_breaches(motion, &path, 1, arena, &breaches, err));
    if (breaches.count) {
        waza_space space;
        WAZA_TRY(waza_space_init(&space, motion, basis, motion->weights, NULL, 0, arena, err));
        double *point = WAZA_NEW(arena, double, space.size);
        if (!point) return waza_out_of_memory(err);
        WAZA_TRY(waza_project_into_limits(&space, 1, NULL, point, NULL, err));
        waza_space_weights(&space, point, 1, motion->weights);
    }
    return waza_motion_check(&motion->skill, err);
}

static waza_status adapt(waza_motion *motion, const waza_via *vias, size_t count, const waza_robot *robot,
                         const waza_monitor *monitor, waza_arena *arena, waza_error *err) {
    if (count == 0) return waza_motion_check(&motion->skill, err);
    waza_basis basis;
    WAZA_TRY(waza_basis_init(&basis, motion->shape, arena, err));
    WAZA_TRY(waza_add_vias(motion, &basis, vias, count, robot, monitor, arena, err));
    WAZA_TRY(condition(motion, &basis, arena, err));
    if (motion->before) waza_note(monitor, "this changes a refined path; refine it again, with any obstacles it had");
    motion->before = NULL, motion->refinement = NULL, motion->cost_count = 0;
    return waza_has_limits(motion) ? keep_limits(motion, &basis, arena, err) : WAZA_OK;
}

waza_status waza_motion_adapt(const waza_skill *skill, const waza_via *vias, size_t via_count, const waza_robot *robot,
                              const waza_monitor *monitor, waza_skill **out, waza_error *err) {
    waza_arena arena = {0};
    waza_motion *motion = NULL;
    waza_status status = waza_motion_copy_of(skill, &motion, err);
    if (status == WAZA_OK) status = adapt(motion, vias, via_count, robot, monitor, &arena, err);
    waza_arena_release(&arena);
    return waza_motion_finish(motion, status, out, err);
}
