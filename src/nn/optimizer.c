#include "nn/optimizer.h"

#include "base/linalg.h"
#include "base/options.h"
#include "base/pages.h"
#include "nn/backend.h"

#include <limits.h>
#include <math.h>

static const waza_option OPTIONS[] = {
    WAZA_NUMBER(waza_optimizer_options, beta1, "beta1", 0.9, 0, 0.999999, "Memory of the gradient's mean"),
    WAZA_NUMBER(waza_optimizer_options, beta2, "beta2", 0.999, 0, 0.999999, "Memory of its square"),
    WAZA_NUMBER(waza_optimizer_options, epsilon, "epsilon", 1e-8, 1e-15, 1, "Added to the root of that"),
    WAZA_NUMBER(waza_optimizer_options, clip, "clip", 10, 0, 1e30, "The largest norm of the whole gradient; 0 for any"),
    WAZA_CHOICE(waza_optimizer_options, schedule, "schedule", "constant|linear|cosine", "How the learning rate falls"),
    WAZA_INTEGER(waza_optimizer_options, steps, "steps", 0, 1, INT_MAX, "Where a falling learning rate reaches 0"),
    WAZA_INTEGER(waza_optimizer_options, warm_up, "warm-up", 0, 0, INT_MAX, "Steps over which it first rises"),
    WAZA_NUMBER(waza_optimizer_options, average, "average", 0, 0, 0.999999,
                "Memory of a running average of the weights"),
};
const waza_option_table waza_optimizer_table = WAZA_TABLE(waza_optimizer_options, OPTIONS, NULL);

enum { CHUNK = 16384 };

waza_status waza_nn_optimizer_init(waza_nn_optimizer *optimizer, const waza_optimizer_options *options,
                                   const waza_nn_group *groups, size_t group_count, waza_arena *arena,
                                   waza_error *err) {
    if (options->schedule != WAZA_SCHEDULE_CONSTANT && options->steps <= options->warm_up)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "a falling schedule needs steps, and more of them than warm-up");
    *optimizer = (waza_nn_optimizer){.options = *options, .groups = groups, .group_count = group_count};
    for (const waza_nn_group *group = groups; group < groups + group_count; group++)
        if (group->start + group->count > optimizer->size) optimizer->size = group->start + group->count;
    float **arrays[] = {&optimizer->weights, &optimizer->gradients, &optimizer->first, &optimizer->second,
                        &optimizer->average};
    for (size_t i = 0; i < WAZA_COUNT(arrays) - (options->average == 0); i++) {
        // Each starts elsewhere in a page, or the same element of all would fight over one set of the cache.
        float *pages = waza_pages_alloc(arena, (optimizer->size + WAZA_NN_SLACK + 208 * i) * sizeof(float));
        if (!pages) return waza_out_of_memory(err);
        *arrays[i] = pages + 208 * i;
    }
    return WAZA_OK;
}

double waza_nn_schedule(const waza_nn_optimizer *optimizer) {
    const waza_optimizer_options *o = &optimizer->options;
    const double step = (double)optimizer->steps;
    if (step < o->warm_up) return (step + 1) / o->warm_up;
    if (o->schedule == WAZA_SCHEDULE_CONSTANT) return 1;
    const double done = waza_min((step - o->warm_up) / (o->steps - o->warm_up), 1);
    return o->schedule == WAZA_SCHEDULE_LINEAR ? 1 - done : (1 + cos(M_PI * done)) / 2;
}

WAZA_VECTORISED static double sum_of_squares(const float *x, size_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
    for (size_t i = 0; i < count; i++) sum += (double)x[i] * x[i];
    return sum;
}

// The parts are added in a fixed order, so that threads do not change the result.
static double gradient_norm(const waza_nn_optimizer *optimizer) {
    enum { PARTS = 64 };
    double parts[PARTS], sum = 0;
#pragma omp parallel for schedule(dynamic) if (optimizer->size > CHUNK)
    for (size_t i = 0; i < PARTS; i++) {
        const size_t start = optimizer->size * i / PARTS;
        parts[i] = sum_of_squares(optimizer->gradients + start, optimizer->size * (i + 1) / PARTS - start);
    }
    for (size_t i = 0; i < PARTS; i++) sum += parts[i];
    return sqrt(sum);
}

typedef struct update {
    float clip, shrink, stride, root_correction, blend;
} update;

WAZA_VECTORISED static void apply(const waza_nn_optimizer *optimizer, update u, size_t start, size_t end) {
    const waza_optimizer_options *o = &optimizer->options;
    const float gain1 = (float)(1 - o->beta1), gain2 = (float)(1 - o->beta2), epsilon = (float)o->epsilon;
    const float *gradients = optimizer->gradients;
    float *weights = optimizer->weights, *first = optimizer->first, *second = optimizer->second,
          *average = optimizer->average;
#pragma omp simd
    for (size_t i = start; i < end; i++) {
        const float g = u.clip * gradients[i];
        const float m = first[i] + gain1 * (g - first[i]), v = second[i] + gain2 * (g * g - second[i]);
        // A dead unit's moments would fade into denormal numbers, which are slow.
        first[i] = fabsf(m) < 1e-30F ? 0 : m, second[i] = v < 1e-34F ? 0 : v;
        weights[i] = u.shrink * weights[i] - u.stride * m / (sqrtf(v) * u.root_correction + epsilon);
    }
    if (!average) return;
#pragma omp simd
    for (size_t i = start; i < end; i++) average[i] += u.blend * (weights[i] - average[i]);
}

double waza_nn_optimizer_step(waza_nn_optimizer *optimizer) {
    const waza_optimizer_options *o = &optimizer->options;
    const double norm = gradient_norm(optimizer), factor = waza_nn_schedule(optimizer);
    if (!isfinite(norm)) return norm;
    const double step = (double)++optimizer->steps;
#pragma omp parallel if (optimizer->size > CHUNK)
    for (const waza_nn_group *group = optimizer->groups; group < optimizer->groups + optimizer->group_count; group++) {
        const double rate = factor * group->rate;
        // The average is corrected like the moments, so that its zero start leaves no trace.
        const update u = {(float)(o->clip > 0 ? waza_min(o->clip / (norm + 1e-6), 1) : 1),
                          (float)(1 - rate * group->decay), (float)(rate / (1 - pow(o->beta1, step))),
                          (float)(1 / sqrt(1 - pow(o->beta2, step))),
                          (float)((1 - o->average) / (1 - pow(o->average, step)))};
        const size_t end = group->start + group->count;
#pragma omp for nowait
        for (size_t at = group->start; at < end; at += CHUNK)
            apply(optimizer, u, at, at + CHUNK < end ? at + CHUNK : end);
    }
    return norm;
}
