#include "policy/model.h"

#include "base/linalg.h"
#include "base/pages.h"
#include "base/text.h"
#include "policy/act.h"
#include "policy/methods.h"

#include <math.h>
#include <stdlib.h>

static void leave_store(void *object) {
    waza_store *store = object;
    if (--store->users > 0) return;
    waza_arena_release(&store->arena);
    free(store);
}

waza_policy *waza_policy_new(const waza_policy *like, bool same_weights) {
    waza_arena arena = {0};
    waza_policy *policy = WAZA_NEW(&arena, waza_policy, 1);
    if (!policy) return NULL;
    policy->skill = (waza_skill){&waza_act_method, arena};
    policy->options = like ? like->options : waza_act_defaults();
    if (like) waza_features_copy(&like->features, &policy->skill.arena, &policy->features);
    policy->store = like && same_weights ? like->store : calloc(1, sizeof *policy->store);
    if (policy->store) policy->store->users++;
    if (policy->store && waza_arena_defer(&policy->skill.arena, leave_store, policy->store) &&
        !policy->skill.arena.failed)
        return policy;
    waza_skill_destroy(&policy->skill);
    return NULL;
}

waza_status waza_policy_of(const waza_skill *skill, const waza_policy **policy, waza_error *err) {
    if (!skill || skill->method != &waza_act_method)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "this skill is not a policy");
    *policy = (const waza_policy *)skill;
    return WAZA_OK;
}

waza_status waza_policy_finish(waza_policy *policy, waza_status status, waza_skill **out, waza_error *err) {
    if (status == WAZA_OK && (!policy || policy->skill.arena.failed || policy->store->arena.failed))
        status = waza_out_of_memory(err);
    *out = status == WAZA_OK ? &policy->skill : NULL;
    if (status != WAZA_OK && policy) waza_skill_destroy(&policy->skill);
    return status;
}

waza_status waza_policy_inspect(const waza_skill *skill, waza_policy_info *info, waza_error *err) {
    const waza_policy *policy = NULL;
    WAZA_TRY(waza_policy_of(skill, &policy, err));
    *info = (waza_policy_info){policy->features.items, policy->features.count, (size_t)policy->options.chunk_size,
                               waza_action_of(&policy->features)->size, policy->int8 != NULL};
    return WAZA_OK;
}

const waza_arrays *waza_policy_weights(const waza_skill *skill) {
    const waza_policy *policy = NULL;
    return waza_policy_of(skill, &policy, NULL) == WAZA_OK ? &policy->store->weights : NULL;
}

waza_status waza_policy_check_options(const waza_policy *policy, waza_error *err) {
    const waza_act_options *o = &policy->options;
    if (o->dim_model % o->n_heads || o->dim_model % 4)
        return waza_fail(err, WAZA_ERR_INPUT, "dim_model is %d; it must be a multiple of n_heads (%d), and of 4",
                         o->dim_model, o->n_heads);
    if (o->n_action_steps > o->chunk_size)
        return waza_fail(err, WAZA_ERR_INPUT, "n_action_steps is %d, which is more than chunk_size (%d)",
                         o->n_action_steps, o->chunk_size);
    if (isfinite(o->temporal_ensemble_coeff) && o->n_action_steps > 1)
        return waza_fail(err, WAZA_ERR_INPUT, "temporal_ensemble_coeff needs n_action_steps to be 1");
    return WAZA_OK;
}

WAZA_VECTORISED static bool all_finite(const float *values, size_t count) {
    int finite = 1;
#pragma omp simd reduction(& : finite)
    for (size_t i = 0; i < count; i++) finite &= fabsf(values[i]) < INFINITY;
    return finite;
}

static waza_status check_finite(const waza_store *store, waza_error *err) {
    size_t bad = SIZE_MAX;
#pragma omp parallel for schedule(dynamic) reduction(min : bad)
    for (size_t i = 0; i < store->weights.count; i++) {
        const waza_array *weight = &store->weights.items[i];
        const size_t count = waza_array_count(weight);
        if (!all_finite(weight->values, count) && i < bad) bad = i;
        if (store->mapped) waza_pages_forget(weight->values, count * sizeof(float));
    }
    return bad == SIZE_MAX
               ? WAZA_OK
               : waza_fail(err, WAZA_ERR_INPUT, "the weight %s is not finite", store->weights.items[bad].name);
}

// Weights stay in the file if all of them can be used as they lie.
static waza_status gather_weights(waza_store *store, const waza_arrays *arrays, waza_error *err) {
    waza_array *weights = WAZA_NEW(&store->arena, waza_array, arrays->count);
    if (!weights) return waza_out_of_memory(err);
    store->weights.items = weights, store->mapped = true;
    for (const waza_array *array = arrays->items; array < arrays->items + arrays->count; array++) {
        if (strncmp(array->name, "model.", 6) != 0 || waza_ends_with(array->name, ".num_batches_tracked")) continue;
        if (array->element > WAZA_BFLOAT16)
            return waza_fail(err, WAZA_ERR_INPUT, "the weight %s is not of a float type", array->name);
        store->mapped =
            store->mapped && array->element == WAZA_FLOAT32 && (uintptr_t)array->values % sizeof(float) == 0;
        weights[store->weights.count++] = *array;
    }
    for (waza_array *weight = weights; !store->mapped && weight < weights + store->weights.count; weight++) {
        float *values = WAZA_NEW(&store->arena, float, waza_array_count(weight));
        if (!values) return waza_out_of_memory(err);
        waza_array_floats(weight, 0, waza_array_count(weight), values);
        weight->element = WAZA_FLOAT32, weight->values = values;
    }
    return WAZA_OK;
}

static waza_status check_use(const waza_policy *policy, waza_builder *b, waza_error *err) {
    const waza_arrays *weights = &policy->store->weights;
    b->used = WAZA_NEW(&b->graph->arena, bool, weights->count);
    if (!b->used) return waza_out_of_memory(err);
    waza_act_network network;
    WAZA_TRY(waza_act_build(b, policy, &network, err));
    for (size_t i = 0; i < weights->count; i++)
        if (!b->used[i])
            return waza_fail(err, WAZA_ERR_INPUT, "the weight %s has no place in this ACT", weights->items[i].name);
    return check_finite(policy->store, err);
}

waza_status waza_policy_adopt(waza_policy *policy, const waza_arrays *arrays, const char *source, waza_error *err) {
    waza_nn_graph graph = {0};
    waza_error cause = {0};
    waza_status status = gather_weights(policy->store, arrays, &cause);
    if (status == WAZA_OK)
        status = check_use(
            policy, &(waza_builder){.graph = &graph, .weights = &policy->store->weights, .batch = 1, .training = true},
            &cause);
    waza_arena_release(&graph.arena);
    return status == WAZA_OK ? WAZA_OK : waza_fail(err, status, "%s: %s", source, cause.message);
}
