#include "motion/sampler.h"

#include "base/linalg.h"
#include "motion/channels.h"
#include "motion/limits.h"

waza_status waza_sampler_init(waza_sampler *sampler, const waza_motion *motion, int flags, waza_arena *arena,
                              waza_error *err) {
    *sampler = (waza_sampler){.motion = motion, .latent = WAZA_NEW(arena, double, 2 * motion->latents)};
    if (!sampler->latent) return waza_out_of_memory(err);
    if (flags & WAZA_SAMPLE_VARIANCE) WAZA_TRY(waza_variance_init(&sampler->variance, motion, arena, err));
    return (flags & WAZA_SAMPLE_SAFELY ? waza_safe_path : waza_motion_path)(motion, arena, &sampler->path, err);
}

void waza_sampler_at(const waza_sampler *sampler, double fraction, double *position, double *velocity,
                     double *variance) {
    const waza_motion *motion = sampler->motion;
    waza_spline_at(&sampler->path, fraction, 0, sampler->latent);
    if (position) waza_decode(motion, fraction, sampler->latent, position);
    if (variance) waza_variance_at(&sampler->variance, fraction, sampler->latent, variance);
    if (!velocity) return;
    waza_spline_at(&sampler->path, fraction, 1, sampler->latent + motion->latents);
    waza_decode_rate(motion, fraction, sampler->latent, 1, sampler->latent + motion->latents, velocity);
    waza_scale(velocity, 1 / motion->duration, motion->channel_count);
}

static waza_status sample(const waza_skill *skill, const double *times, size_t count, double *positions,
                          double *velocities, double *variances, waza_error *err) {
    const waza_motion *motion = NULL;
    WAZA_TRY(waza_motion_of(skill, &motion, err));
    for (size_t i = 0; i < count; i++)
        if (isnan(times[i])) return waza_fail(err, WAZA_ERR_ARGUMENT, "time %zu is not a number", i);
    waza_arena arena = {0};
    waza_sampler sampler;
    const waza_status status =
        waza_sampler_init(&sampler, motion, variances ? WAZA_SAMPLE_VARIANCE : WAZA_SAMPLE_SAFELY, &arena, err);
    for (size_t i = 0, at = 0; status == WAZA_OK && i < count; i++, at += motion->channel_count)
        waza_sampler_at(&sampler, times[i] / motion->duration, positions ? positions + at : NULL,
                        velocities ? velocities + at : NULL, variances ? variances + at : NULL);
    waza_arena_release(&arena);
    return status;
}

waza_status waza_motion_sample(const waza_skill *skill, const double *times, size_t count, double *positions,
                               double *velocities, waza_error *err) {
    return sample(skill, times, count, positions, velocities, NULL, err);
}

waza_status waza_motion_variance(const waza_skill *skill, const double *times, size_t count, double *variances,
                                 waza_error *err) {
    return sample(skill, times, count, NULL, NULL, variances, err);
}
