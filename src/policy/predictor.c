#include "policy/predictor.h"

#include "base/json.h"
#include "base/options.h"

#include <math.h>
#include <stdlib.h>

const char *const waza_backend_names[] = {"cpu", "reference", "avx512", "avx2", "onednn", "cuda"};

static const waza_option OPTIONS[] = {
    WAZA_CHOICE(waza_predictor_options, precision, "precision", "auto|fp32|int8",
                "Of a policy; auto is int8 if it was converted to that"),
    WAZA_CHOICE(waza_predictor_options, backend, "backend", WAZA_BACKEND_CHOICES,
                "cpu is the fastest that this processor runs"),
};
const waza_option_table waza_predictor_table = WAZA_TABLE(waza_predictor_options, OPTIONS, NULL);

waza_status waza_predictor_open(const waza_policy *policy, const json_t *bits, waza_backend backend,
                                waza_predictor **out, waza_error *err) {
    waza_predictor *p = *out = calloc(1, sizeof *p);
    if (!p) return waza_out_of_memory(err);
    waza_features_copy(&policy->features, &p->graph.arena, &p->features);
    waza_builder b = {.graph = &p->graph,
                      .batch = 1,
                      .weights = &policy->store->weights,
                      .mapped = policy->store->mapped,
                      .bits = bits};
    waza_status status = waza_nn_open_checked(&p->graph, waza_backend_names[backend], err);
    if (status == WAZA_OK) status = waza_act_build(&b, policy, &p->network, err);
    if (status == WAZA_OK) status = waza_nn_prepare(&p->graph, waza_backend_names[backend], &p->session, err);
    if (status != WAZA_OK) waza_predictor_destroy(p), *out = NULL;
    return status;
}

waza_status waza_predictor_create(const waza_skill *skill, const waza_predictor_options *given, waza_predictor **out,
                                  waza_error *err) {
    *out = NULL;
    const waza_policy *policy = NULL;
    waza_predictor_options options;
    WAZA_TRY(waza_policy_of(skill, &policy, err));
    WAZA_TRY(waza_options_take(&waza_predictor_table, given, &options, err));
    if (options.precision == WAZA_PRECISION_INT8 && !policy->int8)
        return waza_fail(err, WAZA_ERR_ARGUMENT,
                         "int8 needs a policy that was calibrated on observations: see waza convert --int8");
    return waza_predictor_open(policy,
                               options.precision == WAZA_PRECISION_FP32 ? NULL : json_object_get(policy->int8, "bits"),
                               options.backend, out, err);
}

void waza_predictor_destroy(waza_predictor *predictor) {
    if (predictor) waza_arena_release(&predictor->graph.arena);
    free(predictor);
}

waza_status waza_find_observations(const waza_features *features, const waza_arrays *arrays, size_t *count,
                                   const waza_array **found, waza_error *err) {
    for (size_t i = 0; i + 1 < features->count; i++)
        WAZA_TRY(waza_find_feature(&features->items[i], arrays, 1, count, &found[i], err));
    return WAZA_OK;
}

waza_status waza_feed_observations(const waza_features *features, const waza_array *const *found, size_t first,
                                   size_t count, const waza_act_network *network, waza_error *err) {
    for (size_t i = 0; i + 1 < features->count; i++)
        WAZA_TRY(waza_normalise(features, &features->items[i], found[i], first, count, network->inputs[i]->data, err));
    return WAZA_OK;
}

waza_status waza_predictor_infer(waza_predictor *p, const waza_array *const *found, size_t index, waza_error *err) {
    WAZA_TRY(waza_feed_observations(&p->features, found, index, 1, &p->network, err));
    WAZA_TRY(waza_nn_run(&p->session, 0, err));
    for (size_t i = 0; i < p->network.actions->size; i++)
        if (!isfinite(p->network.actions->data[i]))
            return waza_fail(err, WAZA_ERR_INFEASIBLE, "the policy's actions for this observation are not finite");
    return WAZA_OK;
}

waza_status waza_predictor_run(waza_predictor *p, const waza_arrays *observation, double *actions, waza_error *err) {
    const waza_array *found[WAZA_MAX_FEATURES];
    WAZA_TRY(waza_find_observations(&p->features, observation, &(size_t){1}, found, err));
    WAZA_TRY(waza_predictor_infer(p, found, 0, err));
    for (size_t i = 0; i < p->network.actions->size; i++)
        actions[i] =
            waza_unnormalise(&p->features, i % waza_action_of(&p->features)->size, p->network.actions->data[i]);
    return WAZA_OK;
}

waza_status waza_predictor_profile(waza_predictor *p, char **json, waza_error *err) {
    return waza_json_finish(waza_nn_profile(&p->session, 10), json, err);
}
