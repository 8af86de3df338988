#include "nn/optimizer.h"

#include "base/linalg.h"
#include "base/options.h"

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
                                   const waza_nn_group *groups, size_t group_count, waza_nn_graph *graph,
                                   waza_error *err) {
    if (options->schedule != WAZA_SCHEDULE_CONSTANT && options->steps <= options->warm_up)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "a falling schedule needs steps, and more of them than warm-up");
    *optimizer = (waza_nn_optimizer){.options = *options, .graph = graph, .groups = groups, .group_count = group_count};
    for (const waza_nn_group *group = groups; group < groups + group_count; group++)
        if (group->start + group->count > optimizer->size) optimizer->size = group->start + group->count;
    float **arrays[] = {&optimizer->weights, &optimizer->gradients, &optimizer->first, &optimizer->second,
                        &optimizer->average};
    for (size_t i = 0; i < WAZA_COUNT(arrays) - (options->average == 0); i++) {
        // Each starts elsewhere in a page, or the same element of all would fight over one set of the cache.
        float *pages = waza_nn_allocate(graph, optimizer->size + WAZA_NN_SLACK + 208 * i);
        WAZA_TRY(waza_nn_wait(graph, err));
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
    const waza_nn_graph *graph = optimizer->graph;
    if (graph->device)
        return sqrt(graph->backend->driver->sum_of_squares(graph->device, optimizer->gradients, optimizer->size));
    double parts[PARTS], sum = 0;
#pragma omp parallel for schedule(dynamic) if (optimizer->size > CHUNK)
    for (size_t i = 0; i < PARTS; i++) {
        const size_t start = optimizer->size * i / PARTS;
        parts[i] = sum_of_squares(optimizer->gradients + start, optimizer->size * (i + 1) / PARTS - start);
    }
    for (size_t i = 0; i < PARTS; i++) sum += parts[i];
    return sqrt(sum);
}

WAZA_VECTORISED static void update_some(const waza_nn_update *given, size_t start, size_t end) {
    const waza_nn_update u = *given;
#pragma omp simd
    for (size_t i = start; i < end; i++) waza_nn_update_weight(&u, i);
    if (!u.average) return;
#pragma omp simd
    for (size_t i = start; i < end; i++) waza_nn_update_average(&u, i);
}

static void update_group(const waza_nn_graph *graph, const waza_nn_update *u, const waza_nn_group *group) {
    if (graph->device) {
        graph->backend->driver->update(graph->device, u, group->start, group->count);
        return;
    }
    const size_t end = group->start + group->count;
#pragma omp parallel for if (group->count > CHUNK)
    for (size_t at = group->start; at < end; at += CHUNK) update_some(u, at, at + CHUNK < end ? at + CHUNK : end);
}

double waza_nn_optimizer_step(waza_nn_optimizer *optimizer) {
    const waza_optimizer_options *o = &optimizer->options;
    const double norm = gradient_norm(optimizer), factor = waza_nn_schedule(optimizer);
    if (!isfinite(norm)) return norm;
    const double step = (double)++optimizer->steps;
    for (const waza_nn_group *group = optimizer->groups; group < optimizer->groups + optimizer->group_count; group++) {
        const double rate = factor * group->rate;
        const waza_nn_update u = {.gradients = optimizer->gradients,
                                  .weights = optimizer->weights,
                                  .first = optimizer->first,
                                  .second = optimizer->second,
                                  .average = optimizer->average,
                                  .gain1 = (float)(1 - o->beta1),
                                  .gain2 = (float)(1 - o->beta2),
                                  .epsilon = (float)o->epsilon,
                                  .clip = (float)(o->clip > 0 ? waza_min(o->clip / (norm + 1e-6), 1) : 1),
                                  .shrink = (float)(1 - rate * group->decay),
                                  .stride = (float)(rate / (1 - pow(o->beta1, step))),
                                  .root_correction = (float)(1 / sqrt(1 - pow(o->beta2, step))),
                                  // Corrected like the moments, so that the average's zero start leaves no trace.
                                  .blend = (float)((1 - o->average) / (1 - pow(o->average, step)))};
        update_group(optimizer->graph, &u, group);
    }
    return norm;
}
