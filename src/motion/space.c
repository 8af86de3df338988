#include "motion/space.h"

#include "base/linalg.h"

#include <string.h>

enum { NODES_PER_KERNEL = 12, MAX_SIZE = WAZA_MAX_KERNELS + WAZA_DMP_EXTRAS };

// Two-point Gauss quadrature: the outermost Gaussians bend most at the very ends, where midpoints underrate them.
typedef struct quadrature {
    size_t count;
    double weight;          // of each node
    double *values, *bends; // [count, W] the basis and its second derivative
} quadrature;

static quadrature lay_nodes(const waza_basis *basis, waza_arena *arena) {
    const size_t size = basis->size, count = NODES_PER_KERNEL * basis->shape.kernels;
    const quadrature nodes = {count, basis->shape.end / (double)count, WAZA_NEW(arena, double, count *size),
                              WAZA_NEW(arena, double, count *size)};
    double rows[WAZA_ORDERS * MAX_SIZE];
    for (size_t i = 0; !arena->failed && i < count; i++) {
        waza_basis_rows(basis, ((double)(i | 1U) + (i % 2 ? 1 : -1) / sqrt(3)) * nodes.weight, rows);
        memcpy(nodes.values + i * size, rows, size * sizeof *rows);
        memcpy(nodes.bends + i * size, rows + 2 * size, size * sizeof *rows);
    }
    return nodes;
}

// Only the variance at each moment counts. With its correlations too, a larger `stay` would reach a far via-point by
// magnifying the demonstrations' chance wobbles, and so stray further from them.
static void add_stay(const waza_space *space, const quadrature *nodes, size_t l, double stay, double *shown,
                     double *weighted) {
    const waza_motion *motion = space->motion;
    const size_t size = motion->size, rank = motion->rank;
    const double prior = motion->prior * space->scale[l];
    if (rank)
        waza_multiply(nodes->count, rank, size, waza_plain(nodes->values, size),
                      waza_transposed(motion->spread + l * size, motion->latents * size), shown);
    for (size_t i = 0; i < nodes->count; i++) {
        const double precision = 1 / (prior * prior + waza_dot(shown + i * rank, shown + i * rank, rank));
        for (size_t j = i * size; j < (i + 1) * size; j++) weighted[j] = precision * nodes->values[j];
    }
    waza_multiply_add(size, size, nodes->count, stay * nodes->weight, waza_transposed(weighted, size),
                      waza_plain(nodes->values, size), 1, space->hessians + l * size * size, size);
}

static waza_status build_hessians(const waza_space *space, double stay, waza_arena *arena, waza_error *err) {
    const size_t size = space->motion->size, square = size * size;
    const quadrature nodes = lay_nodes(space->basis, arena);
    double *roughness = WAZA_NEW(arena, double, square);
    double *shown = WAZA_NEW(arena, double, stay > 0 ? nodes.count * space->motion->rank : 0);
    double *weighted = WAZA_NEW(arena, double, stay > 0 ? nodes.count * size : 0);
    if (arena->failed) return waza_out_of_memory(err);
    waza_multiply_add(size, size, nodes.count, nodes.weight, waza_transposed(nodes.bends, size),
                      waza_plain(nodes.bends, size), 0, roughness, size);
    // Some sums of the outermost Gaussians hardly show in the path; this keeps their weights from growing wild.
    for (size_t i = 0; i < size; i++) roughness[i * size + i] += 1e-4;
    for (size_t l = 0; l < space->motion->latents; l++) {
        waza_add_scaled(space->hessians + l * square, 1 / (space->scale[l] * space->scale[l]), roughness, square);
        if (stay > 0) add_stay(space, &nodes, l, stay, shown, weighted);
    }
    return WAZA_OK;
}

// One latent's cost, and half its gradient [W].
static double latent_cost(const waza_space *space, const double *weights, size_t l, double *gradient) {
    const size_t size = space->motion->size;
    double deviation[MAX_SIZE];
    for (size_t i = 0; i < size; i++) deviation[i] = weights[l * size + i] - space->centre[l * size + i];
    for (size_t i = 0; i < size; i++) gradient[i] = waza_dot(space->hessians + (l * size + i) * size, deviation, size);
    return waza_max(waza_dot(deviation, gradient, size), 0);
}

double waza_space_cost(const waza_space *space, const double *weights) {
    double gradient[MAX_SIZE], cost = 0;
    for (size_t l = 0; l < space->motion->latents; l++) cost += latent_cost(space, weights, l, gradient);
    return cost;
}

// `scratch` is [3, W, W], and keeps the null space from one latent to the next.
static waza_status build_block(waza_space *space, const waza_pinning *pinning, size_t l, double *scratch,
                               waza_error *err) {
    const size_t size = space->motion->size, held = pinning->counts[l], count = size - held, offset = space->offsets[l];
    double *null_space = scratch, *bent = scratch + size * size, *reduced = bent + size * size, gradient[MAX_SIZE];
    if (l == 0 || !waza_held_alike(pinning, l, l - 1)) {
        for (size_t i = 0; i < held; i++)
            memcpy(null_space + i * size, pinning->rows + pinning->held[l * pinning->site_count + i] * size,
                   size * sizeof *null_space);
        WAZA_TRY(waza_complete_rows(null_space, size, held, err));
    }
    double *steps = memcpy(space->steps + offset * size, null_space + held * size, count * size * sizeof *steps);
    waza_multiply(count, size, size, waza_plain(steps, size), waza_plain(space->hessians + l * size * size, size),
                  bent);
    waza_multiply(count, count, size, waza_plain(bent, size), waza_transposed(steps, size), reduced);
    if (!waza_cholesky(reduced, count))
        return waza_fail(err, WAZA_ERR_ARGUMENT,
                         "the smooth cost is too ill-conditioned to solve; use fewer bases or another stay");
    waza_solve_lower(reduced, count, steps, size);
    space->base += latent_cost(space, space->origin, l, gradient);
    for (size_t i = 0; i < count; i++) space->slope[offset + i] = waza_dot(steps + i * size, gradient, size);
    return WAZA_OK;
}

// A latent that a via-point took far beyond its range is measured by that distance, lest it drown out the others.
static void choose_scales(waza_space *space, const waza_pinning *pinning, const double *least_scale) {
    const waza_motion *motion = space->motion;
    const size_t size = motion->size;
    for (size_t l = 0; l < motion->latents; l++) {
        space->scale[l] = waza_max(motion->scale[l], least_scale ? least_scale[l] : 0);
        for (size_t i = 0; i < pinning->counts[l]; i++) {
            const size_t site = pinning->held[l * pinning->site_count + i];
            const double *row = pinning->rows + site * size;
            const double moved =
                waza_dot(row, motion->weights + l * size, size) - waza_dot(row, motion->learnt + l * size, size);
            space->scale[l] = waza_max(space->scale[l], fabs(moved) * waza_site_as_distance(pinning->sites[site]));
        }
    }
}

waza_status waza_space_init(waza_space *space, const waza_motion *motion, const waza_basis *basis, const double *centre,
                            const double *least_scale, double stay, waza_arena *arena, waza_error *err) {
    const size_t size = motion->size, latents = motion->latents, total = latents * size;
    waza_pinning pinning;
    WAZA_TRY(waza_pinning_init(&pinning, motion, basis, arena, err));
    *space = (waza_space){.motion = motion,
                          .basis = basis,
                          .offsets = WAZA_NEW(arena, size_t, latents + 1),
                          .origin = WAZA_COPY(arena, double, motion->weights, total),
                          .steps = WAZA_NEW(arena, double, total *size),
                          .slope = WAZA_NEW(arena, double, total),
                          .scale = WAZA_NEW(arena, double, latents),
                          .centre = WAZA_COPY(arena, double, centre, total),
                          .hessians = WAZA_NEW(arena, double, total *size)};
    double *scratch = WAZA_NEW(arena, double, 3 * size * size);
    if (arena->failed) return waza_out_of_memory(err);
    for (size_t l = 0; l < latents; l++) space->offsets[l + 1] = space->offsets[l] + size - pinning.counts[l];
    space->size = space->offsets[latents];
    choose_scales(space, &pinning, least_scale);
    WAZA_TRY(build_hessians(space, stay, arena, err));
    for (size_t l = 0; l < latents; l++) WAZA_TRY(build_block(space, &pinning, l, scratch, err));
    return WAZA_OK;
}

void waza_space_weights(const waza_space *space, const double *points, size_t count, double *weights) {
    const size_t size = space->motion->size, latents = space->motion->latents, total = latents * size;
    for (size_t k = 0; k < count; k++) memcpy(weights + k * total, space->origin, total * sizeof *weights);
    for (size_t l = 0; l < latents; l++) {
        const size_t offset = space->offsets[l];
        waza_multiply_add(count, size, space->offsets[l + 1] - offset, 1, waza_plain(points + offset, space->size),
                          waza_plain(space->steps + offset * size, size), 1, weights + l * size, total);
    }
}
