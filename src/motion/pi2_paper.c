// Kept for comparison: it meets via-points only roughly, and stalls well above the optimum.
#include "base/linalg.h"
#include "motion/explorer.h"
#include "motion/search.h"

#include <string.h>

// The paper states none of these. They are the best of a coarse grid on its own experiment, for each method.
static const double NOISE = 0.001, DYNAMIC_NOISE = 0.03; // of each latent's scale
static const double NOISE_DECAY = 0.985, PIN_PENALTY = 1e5, SHARPNESS = 10;

// K roll-outs, T steps, L latents, W weights, of which the first B belong to kernels.
typedef struct learner {
    waza_search *search;
    const waza_motion *motion;
    waza_pinning pinning;
    waza_explorer explorer;
    double *wanted;   // [L, sites]
    double *centre;   // [L, T] the acceleration that the smooth cost is measured from
    double *kernels;  // [T, B] each kernel's share of the update at each step
    double *rollouts; // [K + 1, L, W]; the last is unperturbed
    double *to_go;    // [K + 1, T]
    double *odds;     // [K, T]
    double *credit;   // [K, B]
    double *totals;   // [K + 1]
} learner;

static void add_step_costs(const learner *l, size_t k) {
    const waza_objective *objective = l->search->objective;
    const size_t steps = objective->steps, size = l->motion->size, sites = l->pinning.site_count;
    double *cost = l->to_go + k * steps;
    for (size_t i = 0; i < steps; i++)
        cost[i] = objective->task[k * steps + i] + objective->penalty * objective->breach[k * steps + i];
    for (size_t latent = 0; latent < l->motion->latents; latent++) {
        const double *acceleration = objective->paths + ((k * l->motion->latents + latent) * WAZA_ORDERS + 2) * steps;
        const double weight = l->search->smooth_weight / pow(l->search->space.scale[latent], 2);
        for (size_t i = 0; i < steps; i++) {
            const double deviation = acceleration[i] - l->centre[latent * steps + i];
            cost[i] += weight * waza_step_share(i, steps) * deviation * deviation;
        }
        const double pin_weight = PIN_PENALTY * l->search->pin_weight / pow(l->search->space.scale[latent], 2);
        for (size_t i = 0; i < l->pinning.counts[latent]; i++) {
            const size_t site = l->pinning.held[latent * sites + i];
            const double *weights = l->rollouts + (k * l->motion->latents + latent) * size;
            const double miss =
                waza_dot(l->pinning.rows + site * size, weights, size) - l->wanted[latent * sites + site];
            const size_t step = (size_t)round(l->pinning.sites[site].fraction * (double)(steps - 1));
            cost[step] += pin_weight * pow(miss * waza_site_as_distance(l->pinning.sites[site]), 2);
        }
    }
    for (size_t i = steps - 1; i-- > 0;) cost[i] += cost[i + 1];
    l->totals[k] = cost[0];
}

static void weigh_rollouts(const learner *l) {
    const size_t steps = l->search->objective->steps, rollouts = l->explorer.rollouts;
    for (size_t i = 0; i < steps; i++) {
        double best = INFINITY, worst = -INFINITY, sum = 0;
        for (size_t k = 0; k < rollouts; k++)
            best = waza_min(l->to_go[k * steps + i], best), worst = waza_max(l->to_go[k * steps + i], worst);
        for (size_t k = 0; k < rollouts; k++)
            sum += l->odds[k * steps + i] =
                exp(-SHARPNESS * (l->to_go[k * steps + i] - best) / waza_max(worst - best, 1e-300));
        for (size_t k = 0; k < rollouts; k++) l->odds[k * steps + i] /= sum;
    }
}

static waza_status iterate(learner *l, double noise, double *weights, double *cost, waza_error *err) {
    const size_t size = l->motion->size, kernels = l->motion->shape.kernels, latents = l->motion->latents;
    const size_t rollouts = l->explorer.rollouts, steps = l->search->objective->steps, total = latents * size;
    waza_explorer_draw(&l->explorer);
    for (size_t k = 0; k <= rollouts; k++) {
        memcpy(l->rollouts + k * total, weights, total * sizeof *weights);
        for (size_t latent = 0; k < rollouts && latent < latents; latent++)
            waza_add_scaled(l->rollouts + k * total + latent * size, noise * l->search->space.scale[latent],
                            l->explorer.noise + (k * latents + latent) * kernels, kernels);
    }
    WAZA_TRY(waza_objective_evaluate(l->search->objective, l->rollouts, rollouts + 1, l->totals, err));
    for (size_t k = 0; k <= rollouts; k++) add_step_costs(l, k);
    *cost = l->totals[rollouts];
    if (noise == 0) return WAZA_OK;
    weigh_rollouts(l);
    waza_multiply(rollouts, kernels, steps, waza_plain(l->odds, steps), waza_plain(l->kernels, kernels), l->credit);
    const double *unperturbed = l->rollouts + rollouts * total;
    for (size_t k = 0; k < rollouts; k++)
        for (size_t at = 0; at < total; at += size)
            for (size_t b = 0; b < kernels; b++)
                weights[at + b] += l->credit[k * kernels + b] * (l->rollouts[k * total + at + b] - unperturbed[at + b]);
    waza_explorer_learn(&l->explorer, l->totals);
    return WAZA_OK;
}

// Step i counts by (steps − i) times the kernel's value there.
static void share_steps(const waza_basis *basis, size_t steps, double *shares) {
    const size_t kernels = basis->shape.kernels;
    for (size_t i = 0; i < steps; i++) {
        waza_basis_kernels(basis, (double)i / (double)(steps - 1), 1, shares + i * kernels);
        waza_scale(shares + i * kernels, (double)(steps - i), kernels);
    }
    for (size_t b = 0; b < kernels; b++) {
        double sum = 0;
        for (size_t i = 0; i < steps; i++) sum += shares[i * kernels + b];
        for (size_t i = 0; i < steps; i++) shares[i * kernels + b] /= sum;
    }
}

static waza_status prepare(learner *l, waza_arena *arena, waza_error *err) {
    const waza_search *search = l->search;
    const waza_motion *motion = l->motion;
    const size_t size = motion->size, kernels = motion->shape.kernels, latents = motion->latents;
    const size_t rollouts = (size_t)search->options->rollouts, steps = search->objective->steps;
    WAZA_TRY(waza_pinning_init(&l->pinning, motion, search->space.basis, arena, err));
    size_t *offsets = WAZA_NEW(arena, size_t, latents + 1);
    l->wanted = WAZA_NEW(arena, double, latents * l->pinning.site_count);
    l->centre = WAZA_NEW(arena, double, latents *steps);
    l->kernels = WAZA_NEW(arena, double, steps *kernels);
    l->rollouts = WAZA_NEW(arena, double, (rollouts + 1) * latents * size);
    l->to_go = WAZA_NEW(arena, double, (rollouts + 1) * steps);
    l->odds = WAZA_NEW(arena, double, rollouts *steps);
    l->credit = WAZA_NEW(arena, double, rollouts *kernels);
    l->totals = WAZA_NEW(arena, double, rollouts + 1);
    if (arena->failed) return waza_out_of_memory(err);
    for (size_t latent = 0; latent <= latents; latent++) offsets[latent] = latent * kernels;
    waza_multiply(latents, l->pinning.site_count, size, waza_plain(motion->weights, size),
                  waza_transposed(l->pinning.rows, size), l->wanted);
    waza_add_scaled(l->wanted, 1, l->pinning.miss, latents * l->pinning.site_count);
    waza_multiply(latents, steps, size, waza_plain(search->space.centre, size),
                  waza_transposed(search->objective->grid + 2 * steps * size, size), l->centre);
    share_steps(search->space.basis, steps, l->kernels);
    return waza_explorer_init(&l->explorer, search->options->exploration, latents * kernels, offsets, latents,
                              search->options, arena, err);
}

waza_status waza_pi2_paper(waza_search *search, double *weights, waza_arena *arena, waza_error *err) {
    learner l = {.search = search, .motion = search->space.motion};
    WAZA_TRY(prepare(&l, arena, err));
    const size_t iterations = (size_t)search->options->iterations;
    const double first_noise = l.motion->shape.dynamic ? DYNAMIC_NOISE : NOISE;
    for (size_t iteration = 0; iteration <= iterations; iteration++) {
        WAZA_TRY(waza_progress(search->monitor, "refining", iteration, iterations, err));
        const double noise =
            iteration < iterations ? first_noise * waza_max(pow(NOISE_DECAY, (double)iteration), 0.05) : 0;
        WAZA_TRY(iterate(&l, noise, weights, &search->history[iteration], err));
    }
    return WAZA_OK;
}
