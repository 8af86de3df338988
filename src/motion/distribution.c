// Until a motion is adapted, its start and goal vary as the demonstrations' did; the smooth prior never moves them.
#include "motion/distribution.h"

#include "base/linalg.h"
#include "base/random.h"
#include "motion/channels.h"
#include "motion/posterior.h"

#include <string.h>

static waza_status begin(const waza_motion *motion, waza_basis *basis, waza_posterior *posterior, waza_arena *arena,
                         waza_error *err) {
    if (motion->shape.dynamic)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "a dmp is one path, with no distribution; learn a promp");
    WAZA_TRY(waza_basis_init(basis, motion->shape, arena, err));
    WAZA_TRY(waza_posterior_init(posterior, motion, basis, arena, err));
    waza_posterior_factor(posterior, motion->pin_count > 0);
    return WAZA_OK;
}

// Takes out of `deviation` [L, W] whatever it would move the pins by.
static void hold_pins(waza_posterior *posterior, double *deviation) {
    const waza_motion *motion = posterior->motion;
    const waza_pinning *pinning = &posterior->pinning;
    waza_multiply_add(motion->latents, pinning->site_count, motion->size, -1, waza_plain(deviation, motion->size),
                      waza_transposed(pinning->rows, motion->size), 0, pinning->miss, pinning->site_count);
    waza_posterior_correct(posterior, pinning->miss, NULL, deviation);
}

// The spread's rows, mixed so that they are independent again once the pins are known. NULL if the arena failed.
static double *independent_modes(waza_posterior *posterior, waza_arena *arena) {
    const waza_motion *motion = posterior->motion;
    const size_t total = motion->latents * motion->size;
    double *modes = WAZA_COPY(arena, double, motion->spread, motion->rank *total);
    if (!modes) return NULL;
    waza_solve_lower(posterior->factor, motion->rank, modes, total);
    for (size_t m = 0; motion->pin_count && m < motion->rank; m++) hold_pins(posterior, modes + m * total);
    return modes;
}

static const double *remaining_prior(const waza_posterior *posterior, size_t l, waza_arena *arena) {
    const size_t size = posterior->motion->size, count = posterior->pinning.counts[l];
    double *prior = WAZA_COPY(arena, double, posterior->prior, size *size),
           *known = WAZA_NEW(arena, double, count *size);
    if (!prior || !known) return NULL;
    for (size_t i = 0; i < count; i++)
        memcpy(known + i * size,
               posterior->pull + posterior->pinning.held[l * posterior->pinning.site_count + i] * size,
               size * sizeof *known);
    waza_solve_lower(posterior->latents[l].factor, count, known, size);
    waza_multiply_add(size, size, count, -1, waza_transposed(known, size), waza_plain(known, size), 1, prior, size);
    return prior;
}

waza_status waza_variance_init(waza_variance *variance, const waza_motion *motion, waza_arena *arena, waza_error *err) {
    waza_posterior posterior;
    *variance = (waza_variance){.motion = motion};
    WAZA_TRY(begin(motion, &variance->basis, &posterior, arena, err));
    const double *modes = independent_modes(&posterior, arena);
    variance->priors = WAZA_NEW(arena, const double *, motion->latents);
    variance->scratch =
        WAZA_NEW(arena, double, (motion->rank + 3) * motion->latents + motion->channel_count + motion->size);
    for (size_t l = 0; !arena->failed && l < motion->latents; l++)
        variance->priors[l] = l > 0 && waza_held_alike(&posterior.pinning, l, l - 1)
                                  ? variance->priors[l - 1]
                                  : remaining_prior(&posterior, l, arena);
    if (arena->failed) return waza_out_of_memory(err);
    return waza_basis_paths(&variance->basis, modes, motion->rank * motion->latents, arena, &variance->modes, err);
}

WAZA_VECTORISED static double quadratic_form(const double *matrix, const double *row, size_t size) {
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        if (row[i] != 0) sum += row[i] * waza_dot(matrix + i * size, row, size);
    return waza_max(sum, 0);
}

void waza_variance_at(const waza_variance *variance, double fraction, const double *latent, double *channels) {
    const waza_motion *motion = variance->motion;
    const size_t latents = motion->latents;
    double *deviations = variance->scratch, *prior = deviations + motion->rank * latents;
    double *change = prior + 3 * latents, *row = change + motion->channel_count, unit = 0;
    waza_spline_at(&variance->modes, fraction, 0, deviations);
    // Three more deviations stand for the priors. Only the latents of one quaternion meet in a channel, and those
    // fall into different ones of the three.
    waza_basis_kernels(&variance->basis, fraction, 1, row);
    for (size_t l = 0; l < latents; l++) {
        if (l == 0 || variance->priors[l] != variance->priors[l - 1])
            unit = sqrt(quadratic_form(variance->priors[l], row, motion->size));
        prior[l % 3 * latents + l] = unit * motion->prior * motion->scale[l];
    }
    memset(channels, 0, motion->channel_count * sizeof *channels);
    for (size_t m = 0; m < motion->rank + 3; m++) {
        waza_decode_rate(motion, fraction, latent, 0, deviations + m * latents, change);
        for (size_t c = 0; c < motion->channel_count; c++) channels[c] += change[c] * change[c];
    }
}

static waza_status draw(waza_motion *motion, uint64_t seed, waza_arena *arena, waza_error *err) {
    waza_basis basis;
    waza_posterior posterior;
    WAZA_TRY(begin(motion, &basis, &posterior, arena, err));
    const size_t size = motion->size, total = motion->latents * size;
    const double *modes = independent_modes(&posterior, arena);
    double *white = WAZA_NEW(arena, double, total + motion->rank), *deviation = WAZA_NEW(arena, double, total);
    double *root = WAZA_COPY(arena, double, posterior.prior, size *size);
    waza_random *random = WAZA_NEW(arena, waza_random, 1);
    if (arena->failed) return waza_out_of_memory(err);
    waza_random_seed(random, seed);
    waza_random_normals(random, white, total + motion->rank);
    waza_cholesky(root, size);
    for (size_t i = 0; i < total; i++)
        deviation[i] = motion->prior * motion->scale[i / size] *
                       waza_dot(root + i % size * size, white + i - i % size, i % size + 1);
    hold_pins(&posterior, deviation);
    for (size_t m = 0; m < motion->rank; m++) waza_add_scaled(deviation, white[total + m], modes + m * total, total);
    waza_add_scaled(motion->weights, 1, deviation, total);
    motion->before = NULL, motion->refinement = NULL, motion->cost_count = 0;
    return WAZA_OK;
}

waza_status waza_motion_draw(const waza_skill *skill, uint64_t seed, waza_skill **out, waza_error *err) {
    waza_arena arena = {0};
    waza_motion *motion = NULL;
    waza_status status = waza_motion_copy_of(skill, &motion, err);
    if (status == WAZA_OK) status = draw(motion, seed, &arena, err);
    waza_arena_release(&arena);
    return waza_motion_finish(motion, status, out, err);
}
