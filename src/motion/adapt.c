// Conditions a motion on via-points.
#include "base/linalg.h"
#include "motion/limits.h"
#include "motion/posterior.h"
#include "motion/space.h"
#include "motion/vias.h"

#include <string.h>

// How many deviations of the demonstrations the path may follow; the smooth prior takes it the rest of the way.
static const double REACH = 3;
// How many times further than its via-points ask a path may swing: without a second try, and at all. The second
// applies only beyond the latent's whole range.
static const double CALM_SWING = 2, WILDEST_SWING = 10;
// Near points force a steep slope, which a long prior carries far. These shorter ones are tried in turn.
static const double SHORTER_PRIORS[] = {0.1, 0.03, 0.01};

// What the smooth prior has to add to one latent.
typedef struct correction {
    double asked; // the largest miss, as a distance
    double swing; // the largest change of the path; infinite if the pins are not met
} correction;

static double largest(const double *values, size_t count, size_t stride) {
    double size = 0;
    for (size_t i = 0; i < count; i++) size = waza_max(fabs(values[i * stride]), size);
    return size;
}

static bool is_calm(correction c, double scale) {
    return c.swing <= CALM_SWING * c.asked + 0.01 * scale;
}

static waza_status assess(const waza_posterior *posterior, const waza_basis *basis, size_t l, const double *change,
                          waza_arena *arena, correction *result, waza_error *err) {
    const waza_motion *motion = posterior->motion;
    const waza_pinning *pinning = &posterior->pinning;
    const size_t size = motion->size, sites = pinning->site_count, *held = pinning->held + l * sites;
    double left = 0;
    *result = (correction){0, largest(change, size, 1)};
    for (const size_t *site = held; site < held + pinning->counts[l]; site++) {
        double miss = pinning->miss[l * sites + *site];
        for (size_t m = 0; m < motion->rank; m++)
            miss -= waza_posterior_shown(posterior, m, l, *site) * posterior->amounts[m];
        const double as_distance = waza_site_as_distance(pinning->sites[*site]);
        result->asked = waza_max(as_distance * fabs(miss), result->asked);
        left = waza_max(as_distance * fabs(miss - waza_dot(pinning->rows + *site * size, change, size)), left);
    }
    if (!(left <= 1e-6 * waza_max(result->asked, motion->scale[l]))) result->swing = INFINITY;
    if (is_calm(*result, motion->scale[l]) || isinf(result->swing)) return WAZA_OK;
    waza_spline path; // the weights only bound the swing, so where they look wild the path itself is measured
    WAZA_TRY(waza_basis_paths(basis, change, 1, arena, &path, err));
    result->swing = largest(path.knots, path.pieces + 1, WAZA_ORDERS);
    return WAZA_OK;
}

// Replaces each latent's `change` where a prior of that `length` makes a restless one swing less.
static waza_status try_prior(const waza_posterior *first, waza_basis basis, double length, double *change,
                             correction *best, waza_arena *arena, waza_error *err) {
    const waza_motion *motion = first->motion;
    const size_t size = motion->size;
    waza_posterior posterior;
    basis.prior_length = length;
    WAZA_TRY(waza_posterior_init(&posterior, motion, &basis, arena, err));
    double *other = WAZA_NEW(arena, double, motion->latents *size);
    if (!other) return waza_out_of_memory(err);
    waza_posterior_correct(&posterior, posterior.pinning.miss, first->amounts, other);
    for (size_t l = 0; l < motion->latents; l++) {
        correction tried = best[l];
        if (!is_calm(best[l], motion->scale[l]))
            WAZA_TRY(assess(first, &basis, l, other + l * size, arena, &tried, err));
        if (tried.swing < best[l].swing)
            best[l] = tried, memcpy(change + l * size, other + l * size, size * sizeof *other);
    }
    return WAZA_OK;
}

static waza_status condition(waza_motion *motion, const waza_basis *basis, waza_arena *arena, waza_error *err) {
    const size_t latents = motion->latents, size = motion->size;
    waza_posterior posterior;
    WAZA_TRY(waza_posterior_init(&posterior, motion, basis, arena, err));
    double *change = WAZA_NEW(arena, double, latents *size);
    correction *best = WAZA_NEW(arena, correction, latents);
    if (arena->failed) return waza_out_of_memory(err);
    waza_posterior_widen(&posterior);
    waza_posterior_infer(&posterior, posterior.pinning.miss, REACH);
    waza_posterior_correct(&posterior, posterior.pinning.miss, posterior.amounts, change);
    for (size_t l = 0; l < latents; l++)
        WAZA_TRY(assess(&posterior, basis, l, change + l * size, arena, &best[l], err));
    for (size_t l = 0, tried = 0; l < latents; l++) {
        while (!is_calm(best[l], motion->scale[l]) && tried < WAZA_COUNT(SHORTER_PRIORS))
            WAZA_TRY(try_prior(&posterior, *basis, SHORTER_PRIORS[tried++], change, best, arena, err));
        if (best[l].swing > waza_max(WILDEST_SWING * best[l].asked, motion->scale[l]))
            return waza_fail(err, WAZA_ERR_ARGUMENT,
                             "contradictory via-points: those of %s lie too close to each other, or to the start or "
                             "goal, for how much they differ; move them apart, or learn with more --bases",
                             waza_latent_track(motion, l)->name);
    }
    waza_add_scaled(motion->weights, 1, change, latents * size);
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
