// Smooth noise is felt along the whole path, so each roll-out is weighed by its whole cost, not by a cost-to-go.
#include "base/linalg.h"
#include "motion/explorer.h"
#include "motion/search.h"

#include <string.h>

// Coordinates that share one cost and one size of noise.
typedef struct block {
    size_t offset, size;
    double deviation;
} block;

// K roll-outs, N coordinates.
typedef struct learner {
    waza_search *search;
    waza_explorer explorer;
    block *blocks;
    size_t block_count;
    double *point, *trend;         // [N]; the trend is a running mean of the white steps
    double *gradient;              // [N] scratch
    double *costs, *totals, *odds; // [K]
    double *points, *weights;      // [K, N] and [K, L, W], for an objective
} learner;

static double smooth_cost(const waza_space *space, const double *point) {
    return waza_max(space->base + waza_dot(point, point, space->size) + 2 * waza_dot(space->slope, point, space->size),
                    0);
}

// What each perturbation of one block adds to the smooth cost.
WAZA_VECTORISED static void smooth_changes(const learner *l, const block *b) {
    const double *slope = l->search->space.slope + b->offset, *point = l->point + b->offset;
    for (size_t i = 0; i < b->size; i++) l->gradient[i] = 2 * (slope[i] + point[i]);
    for (size_t k = 0; k < l->explorer.rollouts; k++) {
        const double *noise = l->explorer.noise + k * l->explorer.size + b->offset;
        double change = 0;
#pragma omp simd reduction(+ : change)
        for (size_t i = 0; i < b->size; i++) change += noise[i] * (l->gradient[i] + b->deviation * noise[i]);
        l->costs[k] = l->search->smooth_weight * b->deviation * change;
    }
}

// Steps that keep going one way lengthen the noise, and steps that cancel shorten it.
WAZA_VECTORISED static void update_block(learner *l, block *b) {
    if (b->size == 0) return;
    const double counting = waza_softmin(l->costs, l->explorer.rollouts, l->odds), size = (double)b->size;
    const double memory = (counting + 2) / (size + counting + 5), gain = sqrt(memory * (2 - memory) * counting);
    double *trend = l->trend + b->offset;
    waza_scale(trend, 1 - memory, b->size);
    for (size_t k = 0; k < l->explorer.rollouts; k++) {
        const size_t at = k * l->explorer.size + b->offset;
        waza_add_scaled(l->point + b->offset, b->deviation * l->odds[k], l->explorer.noise + at, b->size);
        waza_add_scaled(trend, gain * l->odds[k], l->explorer.white + at, b->size);
    }
    const double growth = memory / 2 * (waza_dot(trend, trend, b->size) / size - 1);
    b->deviation = waza_clamp(b->deviation * exp(waza_min(growth, 0.5)), 1e-12, 1e3);
}

static waza_status objective_costs(const learner *l, const double *points, size_t count, double *costs,
                                   waza_error *err) {
    waza_space_weights(&l->search->space, points, count, l->weights);
    return waza_objective_evaluate(l->search->objective, l->weights, count, costs, err);
}

static waza_status iterate(learner *l, waza_error *err) {
    const size_t size = l->explorer.size, rollouts = l->explorer.rollouts;
    waza_explorer_draw(&l->explorer);
    memset(l->totals, 0, rollouts * sizeof *l->totals);
    if (l->search->objective) {
        for (size_t k = 0; k < rollouts; k++)
            waza_add_scaled(memcpy(l->points + k * size, l->point, size * sizeof(double)), l->blocks[0].deviation,
                            l->explorer.noise + k * size, size);
        WAZA_TRY(objective_costs(l, l->points, rollouts, l->totals, err));
    }
    for (block *b = l->blocks; b < l->blocks + l->block_count; b++) {
        smooth_changes(l, b);
        waza_add_scaled(l->totals, 1, l->costs, rollouts);
        if (l->search->objective) memcpy(l->costs, l->totals, rollouts * sizeof *l->costs);
        update_block(l, b);
    }
    waza_explorer_learn(&l->explorer, l->totals);
    return WAZA_OK;
}

static waza_status prepare(learner *l, const double *point, waza_arena *arena, waza_error *err) {
    const waza_search *search = l->search;
    const waza_space *space = &search->space;
    const size_t size = space->size, latents = space->motion->latents, rollouts = (size_t)search->options->rollouts;
    WAZA_TRY(waza_explorer_init(&l->explorer, search->options->exploration, size, space->offsets, latents,
                                search->options, arena, err));
    l->block_count = search->objective ? 1 : latents; // each joint is credited with its own cost, where it has one
    l->blocks = WAZA_NEW(arena, block, l->block_count);
    l->point = WAZA_COPY(arena, double, point, size);
    l->trend = WAZA_NEW(arena, double, size);
    l->gradient = WAZA_NEW(arena, double, size);
    l->costs = WAZA_NEW(arena, double, rollouts);
    l->totals = WAZA_NEW(arena, double, rollouts);
    l->odds = WAZA_NEW(arena, double, rollouts);
    l->points = WAZA_NEW(arena, double, search->objective ? rollouts *size : 0);
    l->weights = WAZA_NEW(arena, double, search->objective ? rollouts * latents * space->motion->size : 0);
    if (arena->failed) return waza_out_of_memory(err);
    if (search->objective) l->blocks[0] = (block){0, size, 0.3}; // about a hundredth of each latent's scale
    for (size_t b = 0; !search->objective && b < l->block_count; b++)
        l->blocks[b] = (block){space->offsets[b], space->offsets[b + 1] - space->offsets[b],
                               0.2 * sqrt(space->base / (double)(size + 1))};
    return WAZA_OK;
}

// Noise that is too large for a cost only climbs it, and would take dozens of iterations to shrink by itself.
static void start_again(learner *l, const double *start) {
    memcpy(l->point, start, l->explorer.size * sizeof *start);
    memset(l->trend, 0, l->explorer.size * sizeof *l->trend);
    l->blocks[0].deviation /= 2;
}

waza_status waza_pi2(waza_search *search, double *point, waza_arena *arena, waza_error *err) {
    learner l = {.search = search};
    WAZA_TRY(prepare(&l, point, arena, err));
    const size_t iterations = (size_t)search->options->iterations;
    double best = INFINITY, at_start = 0;
    bool has_improved = false;
    for (size_t iteration = 0;; iteration++) {
        double rolled_out = 0;
        if (search->objective) WAZA_TRY(objective_costs(&l, l.point, 1, &rolled_out, err));
        const double smooth = search->smooth_weight * smooth_cost(&search->space, l.point);
        const bool improved = rolled_out + smooth < best;
        if (improved) best = rolled_out + smooth, memcpy(point, l.point, search->space.size * sizeof *point);
        if (iteration == 0) at_start = rolled_out;
        else has_improved = has_improved || improved;
        if (!has_improved && rolled_out != at_start) start_again(&l, point); // on a plateau, large noise is right
        search->history[iteration] = improved || iteration == 0 ? rolled_out + (search->smooth_is_reported ? smooth : 0)
                                                                : search->history[iteration - 1];
        // The quadratic cost takes microseconds, which is less than some monitors do.
        if (search->objective || iteration % 64 == 0 || iteration == iterations)
            WAZA_TRY(waza_progress(search->monitor, "refining", iteration, iterations, err));
        if (iteration == iterations) return WAZA_OK;
        WAZA_TRY(iterate(&l, err));
    }
}
