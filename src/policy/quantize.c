// Chooses each layer's bits by measuring the actions against fp32.
#include "base/json.h"
#include "policy/predictor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Sensitivities only rank the layers, so a few observations are enough for them.
enum { MAX_OBSERVATIONS = 10000, PROBES = 2 };
// Smaller layers take no time to speak of, and hold the inputs and outputs.
static const size_t SMALLEST_LAYER = 16384;

typedef struct layer {
    const char *name;
    int bits;
    double error; // with this one alone narrowed
} layer;

typedef struct calibration {
    const waza_policy *policy;
    const waza_array *found[WAZA_MAX_FEATURES];
    size_t count, size; // observations; numbers in a chunk
    float *exact;       // [count, size]
    double *units;      // [action_size] of the spread, for each unit of the network's output
    layer *layers;
    size_t layer_count, trials;
    const waza_monitor *monitor;
    waza_arena arena;
} calibration;

static json_t *bits_json(const layer *layers, size_t count) {
    json_t *bits = json_object();
    for (size_t i = 0; i < count; i++)
        if (layers[i].bits) waza_json_put(&bits, layers[i].name, json_integer(layers[i].bits));
    return bits;
}

static waza_status compare(calibration *c, waza_predictor *p, size_t count, double enough, double *error,
                           waza_error *err) {
    const size_t action_size = waza_action_of(&c->policy->features)->size;
    *error = 0;
    for (size_t i = 0; i < count && *error <= enough; i++) {
        WAZA_TRY(waza_progress(c->monitor, "calibrating", c->trials, c->layer_count + 16, err));
        const size_t index = i * c->count / count;
        WAZA_TRY(waza_predictor_infer(p, c->found, index, err));
        for (size_t j = 0; j < c->size; j++)
            *error = fmax(*error, c->units[j % action_size] *
                                      fabsf(p->network.actions->data[j] - c->exact[index * c->size + j]));
    }
    return WAZA_OK;
}

// The error with just these layers narrowed, on `count` observations; it stops once that is past `enough`.
static waza_status measure(calibration *c, const layer *layers, size_t layer_count, size_t count, double enough,
                           double *error, waza_error *err) {
    json_t *bits = bits_json(layers, layer_count);
    waza_predictor *p = NULL;
    waza_status status =
        bits ? waza_predictor_open(c->policy, bits, WAZA_BACKEND_CPU, &p, err) : waza_out_of_memory(err);
    if (status == WAZA_OK) status = compare(c, p, count, enough, error, err);
    waza_predictor_destroy(p);
    json_decref(bits);
    c->trials++;
    return status;
}

// A spread is a standard deviation. For a range that is taken as a quarter of it; without statistics it is measured.
static void choose_units(calibration *c) {
    const waza_feature *action = waza_action_of(&c->policy->features);
    const size_t rows = c->count * c->size / action->size;
    for (size_t a = 0; a < action->size; a++) {
        double mean = 0, variance = 0;
        for (size_t i = 0; i < rows; i++) mean += c->exact[i * action->size + a] / (double)rows;
        for (size_t i = 0; i < rows; i++) variance += pow(c->exact[i * action->size + a] - mean, 2) / (double)rows;
        c->units[a] = action->normalisation == WAZA_MEAN_STD   ? 1
                      : action->normalisation == WAZA_IDENTITY ? 1 / sqrt(variance + 1e-12)
                                                               : 2;
    }
}

static waza_status list_layers(calibration *c, const waza_predictor *p, waza_error *err) {
    for (const waza_nn_node *node = p->graph.first; node; node = node->next) {
        bool wanted = node->live && !node->constant && node->op == WAZA_NN_CONV &&
                      (node->in[1]->size >= SMALLEST_LAYER || node->settings.window.size > 1);
        for (size_t i = 0; wanted && i < c->layer_count; i++) wanted = strcmp(c->layers[i].name, node->name) != 0;
        if (!wanted) continue;
        c->layers = waza_arena_grow(&c->arena, c->layers, c->layer_count, sizeof(layer));
        const char *name = waza_arena_text(&c->arena, node->name, strlen(node->name));
        if (c->arena.failed) return waza_out_of_memory(err);
        c->layers[c->layer_count++] = (layer){name, waza_nn_fewest_bits(&node->settings.window), 0};
    }
    return WAZA_OK;
}

static waza_status run_exactly(calibration *c, waza_predictor *p, waza_error *err) {
    if (!p->graph.backend->has_integers) return waza_fail(err, WAZA_ERR_ARGUMENT, "int8 needs a processor with AVX2");
    c->size = p->network.actions->size;
    c->exact = WAZA_NEW(&c->arena, float, c->count * c->size);
    c->units = WAZA_NEW(&c->arena, double, waza_action_of(&p->features)->size);
    if (c->arena.failed) return waza_out_of_memory(err);
    for (size_t i = 0; i < c->count; i++) {
        WAZA_TRY(waza_progress(c->monitor, "running in fp32", i, c->count, err));
        WAZA_TRY(waza_predictor_infer(p, c->found, i, err));
        memcpy(c->exact + i * c->size, p->network.actions->data, c->size * sizeof(float));
    }
    choose_units(c);
    return list_layers(c, p, err);
}

static int most_sensitive_first(const void *a, const void *b) {
    const layer *first = a, *second = b;
    return first->error != second->error ? (first->error < second->error ? 1 : -1) : strcmp(first->name, second->name);
}

// Gives the fewest of the most sensitive layers that have `from` bits `to` bits instead; or all, if even that is not
// enough.
static waza_status widen(calibration *c, int from, int to, double limit, double *error, waza_error *err) {
    size_t candidates = 0;
    for (layer *l = c->layers; l < c->layers + c->layer_count; l++) {
        l->error = -1;
        if (l->bits == from)
            WAZA_TRY(measure(c, l, 1, c->count < PROBES ? c->count : PROBES, INFINITY, &l->error, err));
        candidates += l->bits == from;
    }
    if (candidates) qsort(c->layers, c->layer_count, sizeof(layer), most_sensitive_first);
    size_t failing = 0, passing = candidates;
    for (size_t tried = passing; tried > failing; tried = (failing + passing) / 2) {
        double found = 0;
        for (size_t i = 0; i < candidates; i++) c->layers[i].bits = i < tried ? to : from;
        WAZA_TRY(measure(c, c->layers, c->layer_count, c->count, limit, &found, err));
        if (found <= limit) passing = tried, *error = found;
        else failing = tried;
    }
    for (size_t i = 0; i < candidates; i++) c->layers[i].bits = i < passing ? to : from;
    return WAZA_OK;
}

static waza_status calibrate(calibration *c, const waza_arrays *observations, double tolerance,
                             waza_quantize_report *report, waza_error *err) {
    if (!(tolerance >= 0 && tolerance <= 1))
        return waza_fail(err, WAZA_ERR_ARGUMENT, "tolerance is %g; it must be from 0 to 1", tolerance);
    WAZA_TRY(waza_find_observations(&c->policy->features, observations, &c->count, c->found, err));
    if (c->count > MAX_OBSERVATIONS)
        return waza_fail(err, WAZA_ERR_INPUT, "%zu observations; the limit is %d", c->count, MAX_OBSERVATIONS);
    waza_predictor *exact = NULL;
    WAZA_TRY(waza_predictor_open(c->policy, NULL, WAZA_BACKEND_CPU, &exact, err));
    const waza_status status = run_exactly(c, exact, err);
    waza_predictor_destroy(exact);
    WAZA_TRY(status);
    const double limit = (tolerance > 0 ? tolerance : 0.01) / 2;
    *report = (waza_quantize_report){0};
    WAZA_TRY(measure(c, c->layers, c->layer_count, c->count, limit, &report->error, err));
    if (report->error > limit) WAZA_TRY(widen(c, 8, 16, limit, &report->error, err));
    if (report->error > limit) WAZA_TRY(widen(c, 16, 0, limit, &report->error, err));
    for (size_t i = 0; i < c->layer_count; i++) report->layers[c->layers[i].bits ? c->layers[i].bits / 16 : 2]++;
    return WAZA_OK;
}

waza_status waza_policy_quantize(const waza_skill *skill, const waza_arrays *observations, double tolerance,
                                 const waza_monitor *monitor, waza_skill **out, waza_quantize_report *report,
                                 waza_error *err) {
    *out = NULL;
    waza_quantize_report unwanted;
    if (!report) report = &unwanted;
    calibration c = {.monitor = monitor};
    WAZA_TRY(waza_policy_of(skill, &c.policy, err));
    waza_status status = calibrate(&c, observations, tolerance, report, err);
    waza_policy *policy = status == WAZA_OK ? waza_policy_new(c.policy, true) : NULL;
    if (policy)
        policy->int8 = waza_json_keep(&policy->skill.arena, json_pack("{sf so}", "error", report->error, "bits",
                                                                      bits_json(c.layers, c.layer_count)));
    if (policy && !policy->int8) status = waza_out_of_memory(err);
    waza_arena_release(&c.arena);
    return waza_policy_finish(policy, status, out, err);
}
