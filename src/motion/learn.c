// The steps of learning that every motion method shares.
#include "base/digest.h"
#include "base/json.h"
#include "base/linalg.h"
#include "base/options.h"
#include "motion/methods.h"
#include "motion/regress.h"

static const waza_option MOTION_OPTIONS[] = {
    WAZA_INTEGER(waza_motion_options, bases, "bases", 30, WAZA_MIN_KERNELS, WAZA_MAX_KERNELS,
                 "Basis functions for each channel"),
    WAZA_NUMBER(waza_motion_options, ridge, "ridge", 1e-5, 1e-10, 1e4,
                "Penalty on rough weights; raise it for noisy recordings"),
    WAZA_FLAG(waza_motion_options, keep_idle, "keep-idle", "Keep the time spent standing still at either end"),
    WAZA_FLAG(waza_motion_options, rest, "rest", "Start and end at zero velocity, even where the recordings do not"),
    WAZA_TEXT(waza_motion_options, grippers, "grippers",
              "The open-or-shut columns, or none; by default they are recognised"),
};
const waza_option_table waza_motion_table = WAZA_TABLE(waza_motion_options, MOTION_OPTIONS, &waza_recording_table);

static waza_status digest_demos(const waza_demos *demos, waza_arena *arena, uint64_t *digest, waza_error *err) {
    uint64_t *parts = WAZA_NEW(arena, uint64_t, demos->count);
    if (!parts) return waza_out_of_memory(err);
#pragma omp parallel for schedule(dynamic) if (waza_demos_are_large(demos))
    for (size_t i = 0; i < demos->count; i++) {
        const waza_trajectory *demo = &demos->items[i];
        parts[i] = waza_digest(demo->values, demo->samples * demos->channels * sizeof(double), 0);
        if (demo->time) parts[i] = waza_digest(demo->time, demo->samples * sizeof(double), parts[i]);
    }
    *digest = waza_digest(parts, demos->count * sizeof *parts, 0);
    return WAZA_OK;
}

static waza_status learn(waza_motion *motion, waza_motion_shaper *shape, double slope, const waza_demos *demos,
                         const waza_motion_options *options, const waza_monitor *monitor, waza_arena *arena,
                         waza_error *err) {
    waza_aligned aligned;
    WAZA_TRY(waza_align_demos(demos, options, monitor, motion, arena, &aligned, err));
    WAZA_TRY(waza_progress(monitor, "learning", 0, 1, err));
    motion->demo_count = demos->count, motion->keeps_idle = options->keep_idle;
    WAZA_TRY(digest_demos(demos, arena, &motion->digest, err));
    char *record = NULL;
    WAZA_TRY(waza_json_finish(waza_options_to_json(motion->skill.method->info.options, options), &record, err));
    motion->options = waza_motion_keep_text(motion, record);
    waza_free(record);

    waza_basis gaussians;
    double *fits = NULL;
    WAZA_TRY(waza_basis_init(&gaussians, (waza_basis_shape){false, (size_t)options->bases, 1 / slope}, arena, err));
    WAZA_TRY(waza_regress(&aligned, motion->latents, &gaussians, options, arena, &fits, err));
    const size_t count = motion->latents * gaussians.size;
    motion->learnt = WAZA_NEW(&motion->skill.arena, double, count);
    if (!motion->learnt) return waza_out_of_memory(err);
    // Summed as differences, so that the mean is exact wherever the demonstrations agree.
    for (size_t i = 1; i < demos->count; i++)
        for (size_t j = 0; j < count; j++) motion->learnt[j] += fits[i * count + j] - fits[j];
    waza_scale(motion->learnt, 1 / (double)demos->count, count);
    waza_add_scaled(motion->learnt, 1, fits, count);
    motion->shape = gaussians.shape, motion->size = gaussians.size;

    WAZA_TRY(shape(motion, &gaussians, fits, options, arena, err));
    motion->weights = WAZA_COPY(&motion->skill.arena, double, motion->learnt, motion->latents * motion->size);
    return waza_progress(monitor, "learning", 1, 1, err);
}

waza_status waza_motion_learn(const waza_method *method, waza_motion_shaper *shape, double slope,
                              const waza_inputs *inputs, const void *options, const waza_monitor *monitor,
                              waza_skill **out, waza_error *err) {
    *out = NULL;
    const waza_motion_options *common = options;
    const waza_demos *demos = NULL;
    waza_demos *owned = NULL;
    WAZA_TRY(waza_inputs_open(inputs, &common->recording, NULL, 0, monitor, &demos, &owned, err));
    waza_arena arena = {0};
    waza_motion *motion = waza_motion_create(method);
    const waza_status status = motion ? learn(motion, shape, slope, demos, common, monitor, &arena, err) : WAZA_OK;
    waza_arena_release(&arena);
    waza_demos_destroy(owned);
    return waza_motion_finish(motion, status, out, err);
}
