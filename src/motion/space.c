// With `a` the amounts of the demonstrations' modes F, the cost of a deviation d is the least over `a` of
//
//     Σ_latents [ dᵀ·roughness·d / scale² + pull·(d − Fᵀa)ᵀ·stiffness·(d − Fᵀa) ] + stay·|a|²
//
// where pull = stay / (prior·scale)². Treating `a` as a variable keeps everything linear in the number of latents.
#include "motion/space.h"

#include "base/linalg.h"

#include <string.h>

static double pull_of(const waza_space *space, size_t l) {
    const double deviation = space->motion->prior * space->scale[l];
    return space->stay / (deviation * deviation);
}

static waza_status refuse_singular(waza_error *err) {
    return waza_fail(err, WAZA_ERR_ARGUMENT,
                     "the smooth cost is too ill-conditioned to solve; use fewer bases or another stay");
}

static waza_status build_matrices(waza_space *space, waza_arena *arena, waza_error *err) {
    const waza_basis *basis = space->basis;
    const size_t size = basis->size, count = 12 * basis->shape.kernels;
    double *curves = WAZA_NEW(arena, double, (count + WAZA_ORDERS) * size), *prior = waza_basis_prior(basis, arena);
    space->roughness = WAZA_NEW(arena, double, size *size);
    space->stiffness = WAZA_NEW(arena, double, size *size);
    if (arena->failed) return waza_out_of_memory(err);
    // Two-point Gauss quadrature: the outermost Gaussians bend most at the very ends, where midpoints underrate them.
    const double step = 2 * basis->shape.end / (double)count;
    for (size_t i = 0; i < count; i++) {
        const size_t cell = i / 2;
        waza_basis_rows(basis, ((double)cell + 0.5 + (i % 2 ? 0.5 : -0.5) / sqrt(3)) * step, curves + count * size);
        memcpy(curves + i * size, curves + (count + 2) * size, size * sizeof *curves);
    }
    waza_multiply_add(size, size, count, step / 2, waza_transposed(curves, size), waza_plain(curves, size), 0,
                      space->roughness, size);
    // Some sums of the outermost Gaussians hardly show in the path; this keeps their weights from growing wild.
    for (size_t i = 0; i < size; i++) space->roughness[i * size + i] += 1e-4;
    for (size_t i = 0; i < size; i++) space->stiffness[i * size + i] = 1;
    if (!waza_cholesky(prior, size)) return refuse_singular(err);
    waza_solve(prior, size, space->stiffness, size);
    return WAZA_OK;
}

// mode_pull = pull·F·stiffness for each latent, and the Cholesky factor of the modes' own Hessian, which stays in
// `hessian`.
static waza_status build_modes(waza_space *space, double *hessian, waza_error *err) {
    const waza_motion *motion = space->motion;
    const size_t size = motion->size, modes = space->modes, stride = motion->latents * size;
    for (size_t m = 0; m < modes; m++) hessian[m * modes + m] = space->stay;
    for (size_t l = 0; modes && l < motion->latents; l++) {
        double *pulled = space->mode_pull + l * modes * size;
        waza_multiply_add(modes, size, size, pull_of(space, l), waza_plain(motion->spread + l * size, stride),
                          waza_plain(space->stiffness, size), 0, pulled, size);
        waza_multiply_add(modes, modes, size, 1, waza_plain(pulled, size),
                          waza_transposed(motion->spread + l * size, stride), 1, hessian, modes);
    }
    memcpy(space->mode_factor, hessian, modes * modes * sizeof *hessian);
    return waza_cholesky(space->mode_factor, modes) ? WAZA_OK : refuse_singular(err);
}

static void latent_hessian(const waza_space *space, size_t l, double *hessian) {
    const size_t count = space->motion->size * space->motion->size;
    memset(hessian, 0, count * sizeof *hessian);
    waza_add_scaled(hessian, 1 / (space->scale[l] * space->scale[l]), space->roughness, count);
    waza_add_scaled(hessian, pull_of(space, l), space->stiffness, count);
}

// Gives the deviation [L, W], and the amounts that suit it best [R]. Returns the cost.
static double assess(const waza_space *space, const double *weights, double *deviation, double *amounts) {
    const size_t size = space->motion->size, modes = space->modes;
    double cost = 0;
    memset(amounts, 0, modes * sizeof *amounts);
    for (size_t l = 0; l < space->motion->latents; l++) {
        double *d = deviation + l * size, rough = 0, stiff = 0;
        for (size_t i = 0; i < size; i++) d[i] = weights[l * size + i] - space->centre[l * size + i];
        for (size_t i = 0; i < size; i++) {
            rough += d[i] * waza_dot(space->roughness + i * size, d, size);
            stiff += d[i] * waza_dot(space->stiffness + i * size, d, size);
        }
        cost += rough / (space->scale[l] * space->scale[l]) + pull_of(space, l) * stiff;
        for (size_t m = 0; m < modes; m++) amounts[m] += waza_dot(space->mode_pull + (l * modes + m) * size, d, size);
    }
    waza_solve_lower(space->mode_factor, modes, amounts, 1);
    cost -= waza_dot(amounts, amounts, modes);
    waza_solve_upper(space->mode_factor, modes, amounts, 1);
    return waza_max(cost, 0);
}

double waza_space_cost(const waza_space *space, const double *weights) {
    return assess(space, weights, space->scratch + space->modes, space->scratch);
}

typedef struct workshop {
    const waza_pinning *pinning;
    double *null_space, *hessian, *bent, *reduced, *gradient; // [W, W] each, and [W]
    double *deviation, *amounts;
    double *coupling; // [offsets[L], R] between the latents' coordinates and the amounts
} workshop;

static waza_status build_block(waza_space *space, workshop *w, size_t l, waza_error *err) {
    const size_t size = space->motion->size, modes = space->modes, held = w->pinning->counts[l], count = size - held;
    const size_t *sites = w->pinning->held + l * w->pinning->site_count, offset = space->offsets[l];
    if (l == 0 || !waza_held_alike(w->pinning, l, l - 1)) {
        for (size_t i = 0; i < held; i++)
            memcpy(w->null_space + i * size, w->pinning->rows + sites[i] * size, size * sizeof(double));
        WAZA_TRY(waza_complete_rows(w->null_space, size, held, err));
    }
    double *steps = memcpy(space->steps + offset * size, w->null_space + held * size, count * size * sizeof *steps);
    latent_hessian(space, l, w->hessian);
    waza_multiply(count, size, size, waza_plain(steps, size), waza_plain(w->hessian, size), w->bent);
    waza_multiply(count, count, size, waza_plain(w->bent, size), waza_transposed(steps, size), w->reduced);
    if (!waza_cholesky(w->reduced, count)) return refuse_singular(err);
    waza_solve_lower(w->reduced, count, steps, size);

    const double *pulled = space->mode_pull + l * modes * size;
    for (size_t i = 0; i < size; i++) w->gradient[i] = waza_dot(w->hessian + i * size, w->deviation + l * size, size);
    for (size_t m = 0; m < modes; m++) waza_add_scaled(w->gradient, -w->amounts[m], pulled + m * size, size);
    for (size_t i = 0; i < count; i++) space->slope[offset + i] = waza_dot(steps + i * size, w->gradient, size);
    waza_multiply(count, modes, size, waza_plain(steps, size), waza_transposed(pulled, size),
                  w->coupling + offset * modes);
    return WAZA_OK;
}

// Lets each latent follow a change of the amounts at no cost of its own, which uncouples the blocks.
static waza_status build_mode_block(waza_space *space, const workshop *w, double *hessian, waza_error *err) {
    const size_t size = space->motion->size, modes = space->modes, latents = space->motion->latents;
    const size_t own = space->offsets[latents];
    waza_multiply_add(modes, modes, own, -1, waza_transposed(w->coupling, modes), waza_plain(w->coupling, modes), 1,
                      hessian, modes);
    if (!waza_cholesky(hessian, modes)) return refuse_singular(err);
    for (size_t l = 0; l < latents; l++) {
        const size_t offset = space->offsets[l];
        waza_multiply_add(
            modes, size, space->offsets[l + 1] - offset, 1, waza_transposed(w->coupling + offset * modes, modes),
            waza_plain(space->steps + offset * size, size), 0, space->mode_steps + l * size, latents * size);
    }
    waza_solve_lower(hessian, modes, space->mode_steps, latents * size);
    for (size_t i = 0; i < own; i++)
        waza_add_scaled(space->slope + own, space->slope[i], w->coupling + i * modes, modes);
    waza_solve_lower(hessian, modes, space->slope + own, 1);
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
    const size_t size = motion->size, latents = motion->latents, modes = stay > 0 ? motion->rank : 0,
                 total = latents * size;
    waza_pinning pinning;
    WAZA_TRY(waza_pinning_init(&pinning, motion, basis, arena, err));
    *space = (waza_space){.motion = motion,
                          .basis = basis,
                          .modes = modes,
                          .stay = stay,
                          .offsets = WAZA_NEW(arena, size_t, latents + 2),
                          .origin = WAZA_COPY(arena, double, motion->weights, total),
                          .steps = WAZA_NEW(arena, double, total *size),
                          .mode_steps = WAZA_NEW(arena, double, modes *total),
                          .slope = WAZA_NEW(arena, double, total + modes),
                          .scale = WAZA_NEW(arena, double, latents),
                          .centre = WAZA_COPY(arena, double, centre, total),
                          .mode_pull = WAZA_NEW(arena, double, modes *total),
                          .mode_factor = WAZA_NEW(arena, double, modes *modes),
                          .scratch = WAZA_NEW(arena, double, modes + total)};
    workshop w = {&pinning,
                  WAZA_NEW(arena, double, size *size),
                  WAZA_NEW(arena, double, size *size),
                  WAZA_NEW(arena, double, size *size),
                  WAZA_NEW(arena, double, size *size),
                  WAZA_NEW(arena, double, size),
                  WAZA_NEW(arena, double, total),
                  WAZA_NEW(arena, double, modes),
                  WAZA_NEW(arena, double, total *modes)};
    double *mode_hessian = WAZA_NEW(arena, double, modes *modes);
    if (arena->failed) return waza_out_of_memory(err);
    for (size_t l = 0; l < latents; l++) space->offsets[l + 1] = space->offsets[l] + size - pinning.counts[l];
    space->size = space->offsets[latents + 1] = space->offsets[latents] + modes;
    choose_scales(space, &pinning, least_scale);
    WAZA_TRY(build_matrices(space, arena, err));
    WAZA_TRY(build_modes(space, mode_hessian, err));
    space->base = assess(space, space->origin, w.deviation, w.amounts);
    for (size_t l = 0; l < latents; l++) WAZA_TRY(build_block(space, &w, l, err));
    return build_mode_block(space, &w, mode_hessian, err);
}

void waza_space_weights(const waza_space *space, const double *points, size_t count, double *weights) {
    const size_t size = space->motion->size, latents = space->motion->latents, total = latents * size;
    for (size_t k = 0; k < count; k++) memcpy(weights + k * total, space->origin, total * sizeof *weights);
    for (size_t l = 0; l < latents; l++) {
        const size_t offset = space->offsets[l];
        waza_multiply_add(count, size, space->offsets[l + 1] - offset, 1, waza_plain(points + offset, space->size),
                          waza_plain(space->steps + offset * size, size), 1, weights + l * size, total);
    }
    waza_multiply_add(count, total, space->modes, 1, waza_plain(points + space->offsets[latents], space->size),
                      waza_plain(space->mode_steps, total), 1, weights, total);
}
