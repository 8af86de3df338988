// Dynamic movement primitives, fitted to the demonstrations' mean by locally weighted regression.
#include "base/linalg.h"
#include "base/options.h"
#include "motion/methods.h"
#include "motion/posterior.h"

#include <math.h>

static const waza_option OPTIONS[] = {
    WAZA_INTEGER(waza_dmp_options, passes, "passes", 4, 1, 100,
                 "Regressions, each on what the last one left; 1 is the classic method"),
};
static const waza_option_table TABLE = WAZA_TABLE(waza_dmp_options, OPTIONS, &waza_motion_table);

static const double PRIOR = 0.01; // only sets the unit of `stay`, since a DMP has no spread to weigh it against

// Sets start and goal, and gives the forcing term that would follow `path` exactly: [knots, latents].
static void wanted_forcing(const waza_spline *path, waza_motion *motion, double *forcing) {
    const size_t latents = motion->latents;
    const double *first = path->knots, *last = first + path->pieces * WAZA_ORDERS * latents;
    for (size_t l = 0; l < latents; l++) {
        double *extras = motion->learnt + l * motion->size + motion->shape.kernels;
        extras[WAZA_DMP_START] = first[l];
        extras[WAZA_DMP_START_VELOCITY] = first[latents + l];
        extras[WAZA_DMP_GOAL] = last[l];
    }
    for (size_t i = 0; i <= path->pieces; i++) {
        const double x = exp(-WAZA_DMP_DECAY * (double)i / (double)path->pieces);
        const double *y = first + i * WAZA_ORDERS * latents, *v = y + latents, *a = v + latents;
        for (size_t l = 0; l < latents; l++)
            forcing[i * latents + l] =
                (a[l] + WAZA_DMP_DAMPING * v[l]) / WAZA_DMP_STIFFNESS - (last[l] - y[l]) + (last[l] - first[l]) * x;
    }
}

// Each weight is its own weighted regression: Σ ψ·gate·forcing / Σ ψ·gate².
static waza_status regress_locally(const waza_basis *basis, size_t knots, double *forcing, int passes,
                                   waza_motion *motion, waza_arena *arena, waza_error *err) {
    const size_t kernels = basis->shape.kernels, latents = motion->latents;
    double *rows = WAZA_NEW(arena, double, knots *kernels), *gate = WAZA_NEW(arena, double, kernels);
    double *mass = WAZA_NEW(arena, double, kernels), *change = WAZA_NEW(arena, double, latents *kernels);
    if (arena->failed) return waza_out_of_memory(err);
    for (size_t i = 0; i < knots; i++) {
        waza_basis_forcing(basis, (double)i / (double)(knots - 1), rows + i * kernels, gate);
        for (size_t k = 0; k < kernels; k++) mass[k] += rows[i * kernels + k] * gate[k];
    }
    for (int pass = 0; pass < passes; pass++) {
        waza_multiply(latents, kernels, knots, waza_transposed(forcing, latents), waza_plain(rows, kernels), change);
        for (size_t l = 0; l < latents; l++)
            for (size_t k = 0; k < kernels; k++)
                motion->learnt[l * motion->size + k] += change[l * kernels + k] /= mass[k];
        waza_multiply_add(knots, latents, kernels, -1, waza_plain(rows, kernels), waza_transposed(change, kernels), 1,
                          forcing, latents);
    }
    return WAZA_OK;
}

// The regression leaves the spring a little short of its goal; the smallest smooth correction lands it.
static waza_status land_on_goal(const waza_basis *basis, const waza_spline *path, waza_motion *motion,
                                waza_arena *arena, waza_error *err) {
    motion->weights = motion->learnt;
    waza_posterior posterior;
    WAZA_TRY(waza_posterior_init(&posterior, motion, basis, arena, err));
    const double *last = path->knots + path->pieces * WAZA_ORDERS * motion->latents;
    for (size_t order = 0; order < 2; order++)
        for (size_t l = 0; l < motion->latents; l++)
            waza_pinning_aim(&posterior.pinning, motion, l, WAZA_SITE_GOAL + order, last[order * motion->latents + l]);
    waza_posterior_correct(&posterior, posterior.pinning.miss, NULL, motion->learnt);
    return WAZA_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is waza_motion_shaper's
static waza_status fit_forcing(waza_motion *motion, const waza_basis *gaussians, double *fits, const void *options,
                               waza_arena *arena, waza_error *err) {
    (void)fits;
    waza_spline path; // the smoothed mean, whose derivatives are exact where differences of samples would be noisy
    WAZA_TRY(waza_basis_paths(gaussians, motion->learnt, motion->latents, arena, &path, err));
    waza_basis basis;
    WAZA_TRY(waza_basis_init(&basis, (waza_basis_shape){true, gaussians->shape.kernels, 1}, arena, err));
    motion->shape = basis.shape, motion->size = basis.size, motion->prior = PRIOR;
    motion->learnt = WAZA_NEW(&motion->skill.arena, double, motion->latents * motion->size);
    double *forcing = WAZA_NEW(arena, double, (path.pieces + 1) * motion->latents);
    if (!motion->learnt || !forcing) return waza_out_of_memory(err);
    wanted_forcing(&path, motion, forcing);
    WAZA_TRY(regress_locally(&basis, path.pieces + 1, forcing, ((const waza_dmp_options *)options)->passes, motion,
                             arena, err));
    return land_on_goal(&basis, &path, motion, arena, err);
}

static waza_status learn(const waza_inputs *inputs, const void *options, const waza_monitor *monitor, waza_skill **out,
                         waza_error *err) {
    return waza_motion_learn(&waza_dmp_method, fit_forcing, 1, inputs, options, monitor, out, err);
}

const waza_method waza_dmp_method = {
    .info = {"dmp", "motion", "Dynamic movement primitive: a spring to the goal, shaped like the recordings' mean",
             &TABLE},
    .learn = learn,
    WAZA_MOTION_FUNCTIONS,
};

waza_dmp_options waza_dmp_defaults(void) {
    waza_dmp_options options;
    waza_options_init(&TABLE, &options);
    return options;
}

waza_status waza_dmp_fit(const waza_demos *demos, const waza_dmp_options *options, const waza_monitor *monitor,
                         waza_skill **out, waza_error *err) {
    *out = NULL;
    waza_dmp_options checked;
    WAZA_TRY(waza_options_take(&TABLE, options, &checked, err));
    return learn(&(waza_inputs){.demos = demos}, &checked, monitor, out, err);
}
