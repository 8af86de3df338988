#include "motion/explorer.h"

#include "base/linalg.h"
#include "motion/kcca.h"

#include <math.h>
#include <string.h>

enum { MAX_ADAPTED_SIZE = 4096 };
// Far above the rate that suits thousands of iterations; from 0.3 to 0.6 did best over a few hundred.
static const double ADAPT_RATE = 0.35;
// λ is this share of the gap, which leaves about a quarter of the roll-outs counting.
static const double TEMPERATURE = 1.0 / 3;

// Counting has no branches to mispredict, and beats selection at these sizes.
WAZA_VECTORISED static double median(const double *values, size_t count) {
    enum { LANES = 8 };
    double found = INFINITY;
    for (size_t first = 0; first < count; first += LANES) {
        double candidates[LANES], up_to[LANES] = {0};
        for (size_t i = 0; i < LANES; i++) candidates[i] = values[first + i < count ? first + i : first];
        for (size_t j = 0; j < count; j++) {
#pragma omp simd
            for (size_t i = 0; i < LANES; i++) up_to[i] += values[j] <= candidates[i] ? 1 : 0;
        }
#pragma omp simd reduction(min : found)
        for (size_t i = 0; i < LANES; i++)
            found = waza_min(2 * up_to[i] > (double)count ? candidates[i] : INFINITY, found);
    }
    return found;
}

double waza_softmin(const double *costs, size_t count, double *odds) {
    double best = INFINITY, sum = 0;
    for (size_t k = 0; k < count; k++) best = waza_min(costs[k], best);
    const double sharpness = 1 / waza_max(TEMPERATURE * (median(costs, count) - best), 1e-300);
    for (size_t k = 0; k < count; k++) sum += odds[k] = exp(waza_max((best - costs[k]) * sharpness, -50));
    waza_scale(odds, 1 / sum, count);
    return 1 / waza_dot(odds, odds, count);
}

waza_status waza_explorer_init(waza_explorer *explorer, waza_exploration kind, size_t size, const size_t *offsets,
                               size_t joints, const waza_refine_options *options, waza_arena *arena, waza_error *err) {
    const size_t rollouts = (size_t)options->rollouts;
    if (kind == WAZA_EXPLORE_COVARIANCE && size > MAX_ADAPTED_SIZE)
        return waza_fail(err, WAZA_ERR_ARGUMENT,
                         "covariance adaptation takes at most %d weights, and this motion has %zu", MAX_ADAPTED_SIZE,
                         size);
    *explorer = (waza_explorer){.kind = kind, .size = size, .rollouts = rollouts};
    waza_random_seed(&explorer->random, (uint64_t)options->seed);
    explorer->noise = explorer->white = WAZA_NEW(arena, double, rollouts *size);
    if (kind != WAZA_EXPLORE_PLAIN) explorer->noise = WAZA_NEW(arena, double, rollouts *size);
    if (kind == WAZA_EXPLORE_KCCA) explorer->kcca = waza_kcca_create(offsets, joints, size, rollouts, arena);
    if (kind == WAZA_EXPLORE_COVARIANCE) {
        explorer->shape = WAZA_NEW(arena, double, size *size);
        explorer->weighted = WAZA_NEW(arena, double, rollouts *size);
        explorer->odds = WAZA_NEW(arena, double, rollouts);
        for (size_t i = 0; explorer->shape && i < size; i++) explorer->shape[i * size + i] = 1;
    }
    return arena->failed ? waza_out_of_memory(err) : WAZA_OK;
}

void waza_explorer_draw(waza_explorer *explorer) {
    const size_t size = explorer->size, rollouts = explorer->rollouts;
    waza_random_normals(&explorer->random, explorer->white, rollouts * size);
    if (explorer->kind == WAZA_EXPLORE_COVARIANCE)
        waza_multiply(rollouts, size, size, waza_plain(explorer->white, size), waza_transposed(explorer->shape, size),
                      explorer->noise);
    if (explorer->kind == WAZA_EXPLORE_KCCA)
        waza_kcca_steer(explorer->kcca, memcpy(explorer->noise, explorer->white, rollouts * size * sizeof(double)));
}

// Updates the covariance's factor directly, as matrix adaptation does, so nothing is ever decomposed. Each roll-out is
// weighed against the average one, so bad directions shrink and an idle one stays as it is.
static void adapt_covariance(waza_explorer *explorer, const double *costs) {
    const size_t size = explorer->size, rollouts = explorer->rollouts;
    const double counting = waza_softmin(costs, rollouts, explorer->odds);
    const double rate = waza_min(ADAPT_RATE * sqrt(counting) / ((double)size + 2), 0.2);
    for (size_t k = 0; k < rollouts; k++)
        for (size_t i = k * size; i < (k + 1) * size; i++)
            explorer->weighted[i] = (explorer->odds[k] - 1 / (double)rollouts) * explorer->noise[i];
    waza_multiply_add(size, size, rollouts, rate, waza_transposed(explorer->weighted, size),
                      waza_plain(explorer->white, size), 1, explorer->shape, size);
}

void waza_explorer_learn(waza_explorer *explorer, const double *costs) {
    if (explorer->kind == WAZA_EXPLORE_COVARIANCE) adapt_covariance(explorer, costs);
    if (explorer->kind == WAZA_EXPLORE_KCCA) waza_kcca_remember(explorer->kcca, explorer->noise, costs);
}
