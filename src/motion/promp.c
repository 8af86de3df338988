// Probabilistic movement primitives: the mean and covariance of the demonstrations' weights.
#include "base/linalg.h"
#include "base/options.h"
#include "motion/methods.h"

#include <math.h>

static const waza_option OPTIONS[] = {
    WAZA_NUMBER(waza_promp_options, prior, "prior", 0.01, 1e-4, 10,
                "Spread added to the recordings' own, as a share of each range"),
    WAZA_NUMBER(waza_promp_options, slope, "slope", 1, 1, 4,
                "Slope of the phase; the paper's 1.3333 settles at 3/4 of the duration"),
};
static const waza_option_table TABLE = WAZA_TABLE(waza_promp_options, OPTIONS, &waza_motion_table);

static void scale_latents(const waza_motion *motion, double *rows, size_t count, bool inverse) {
    for (size_t i = 0; i < count * motion->latents; i++) {
        const double scale = motion->scale[i % motion->latents];
        waza_scale(rows + i * motion->size, inverse ? 1 / scale : scale, motion->size);
    }
}

// The deviations from the mean are themselves a factor of the covariance, so that is never formed.
static waza_status keep_spread(waza_motion *motion, const waza_basis *gaussians, double *fits, const void *options,
                               waza_arena *arena, waza_error *err) {
    (void)gaussians, (void)arena;
    const size_t count = motion->latents * motion->size, demos = motion->demo_count;
    motion->prior = ((const waza_promp_options *)options)->prior;
    motion->rank = demos > 1 && count > 0 ? demos : 0;
    for (size_t i = 0; i < motion->rank; i++) {
        waza_add_scaled(fits + i * count, -1, motion->learnt, count);
        waza_scale(fits + i * count, 1 / sqrt((double)demos - 1), count);
    }
    if (motion->rank > WAZA_MAX_MODES) {
        scale_latents(motion, fits, demos, true);
        WAZA_TRY(waza_principal_rows(fits, demos, count, err));
        motion->rank = count < WAZA_MAX_MODES ? count : WAZA_MAX_MODES;
        scale_latents(motion, fits, motion->rank, false);
    }
    motion->spread = WAZA_COPY(&motion->skill.arena, double, fits, motion->rank *count);
    return WAZA_OK;
}

static waza_status learn(const waza_inputs *inputs, const void *options, const waza_monitor *monitor, waza_skill **out,
                         waza_error *err) {
    const double slope = ((const waza_promp_options *)options)->slope;
    return waza_motion_learn(&waza_promp_method, keep_spread, slope, inputs, options, monitor, out, err);
}

const waza_method waza_promp_method = {
    .info = {"promp", "motion", "Probabilistic movement primitive: a mean path and how the recordings vary", &TABLE},
    .learn = learn,
    WAZA_MOTION_FUNCTIONS,
};

waza_promp_options waza_promp_defaults(void) {
    waza_promp_options options;
    waza_options_init(&TABLE, &options);
    return options;
}

waza_status waza_promp_fit(const waza_demos *demos, const waza_promp_options *options, const waza_monitor *monitor,
                           waza_skill **out, waza_error *err) {
    *out = NULL;
    waza_promp_options checked;
    WAZA_TRY(waza_options_take(&TABLE, options, &checked, err));
    return learn(&(waza_inputs){.demos = demos}, &checked, monitor, out, err);
}
