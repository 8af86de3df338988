#include "base/array.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/options.h"
#include "base/pages.h"
#include "nn/optimizer.h"
#include "nn/plan.h"
#include "policy/predictor.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const waza_option OPTIONS[] = {
    WAZA_INTEGER(waza_trainer_options, batch_size, "batch-size", 8, 1, 65536, "Observations in each step"),
    WAZA_INTEGER(waza_trainer_options, seed, "seed", 0, 0, INT_MAX, "Of dropout and the style's noise"),
    WAZA_CHOICE(waza_trainer_options, backend, "backend", WAZA_BACKEND_CHOICES,
                "cpu is the fastest that this processor runs"),
};
const waza_option_table waza_trainer_table = WAZA_TABLE(waza_trainer_options, OPTIONS, &waza_optimizer_table);

waza_trainer_options waza_trainer_defaults(void) {
    waza_trainer_options options;
    waza_options_init(&waza_trainer_table, &options);
    return options;
}

struct waza_trainer {
    waza_policy *policy; // its weights lie in the optimiser
    waza_trainer_options options;
    waza_nn_graph graph; // its arena holds everything else
    waza_nn_session session;
    waza_act_network network;
    waza_nn_optimizer optimizer;
    waza_nn_group groups[2]; // the backbone, and the rest
    waza_arrays gradients;
    float *gradient_copy; // of a GPU's, for the caller
    waza_random random;
    float *padded; // [batch, chunk_size]
};

static waza_nn_group *group_of(waza_trainer *t, const waza_array *weight) {
    return waza_is_frozen(weight->name) ? NULL : &t->groups[strncmp(weight->name, "model.backbone", 14) != 0];
}

static waza_status copy_weights(waza_trainer *t, const waza_store *source, waza_error *err) {
    waza_arena *arena = &t->graph.arena;
    const waza_act_options *o = &t->policy->options;
    const size_t count = source->weights.count;
    t->groups[0] = (waza_nn_group){0, 0, o->optimizer_lr_backbone, o->optimizer_weight_decay};
    t->groups[1] = (waza_nn_group){0, 0, o->optimizer_lr, o->optimizer_weight_decay};
    waza_array *weights = WAZA_COPY(arena, waza_array, source->weights.items, count),
               *gradients = WAZA_NEW(arena, waza_array, count);
    if (arena->failed) return waza_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        if (group_of(t, &weights[i])) group_of(t, &weights[i])->count += waza_nn_rounded(waza_array_count(&weights[i]));
    size_t next[2] = {0, t->groups[1].start = t->groups[0].count};
    WAZA_TRY(waza_nn_optimizer_init(&t->optimizer, &t->options.optimizer, t->groups, 2, &t->graph, err));
    t->policy->store->weights = (waza_arrays){count, weights}, t->gradients.items = gradients;
    for (waza_array *weight = weights; weight < weights + count; weight++) {
        const size_t size = waza_array_count(weight);
        size_t *offset = group_of(t, weight) ? &next[group_of(t, weight) - t->groups] : NULL;
        float *values = offset ? t->optimizer.weights + *offset : WAZA_NEW(arena, float, size);
        weight->name = waza_arena_text(arena, weight->name, strlen(weight->name));
        if (arena->failed) return waza_out_of_memory(err);
        if (offset) waza_nn_copy(&t->graph, values, weight->values, size);
        else memcpy(values, weight->values, size * sizeof *values);
        if (source->mapped) waza_pages_forget(weight->values, size * sizeof *values);
        weight->values = values;
        if (!offset) continue;
        gradients[t->gradients.count] = *weight;
        gradients[t->gradients.count++].values = t->optimizer.gradients + *offset;
        *offset += waza_nn_rounded(size);
    }
    return WAZA_OK;
}

// Once the graph has the GPU's gradients, the list points to their copy.
static waza_status mirror_gradients(waza_trainer *t, waza_error *err) {
    t->gradient_copy = waza_pages_alloc(&t->graph.arena, t->optimizer.size * sizeof(float));
    if (!t->gradient_copy) return waza_out_of_memory(err);
    waza_array *gradients = (waza_array *)t->gradients.items;
    for (size_t i = 0; i < t->gradients.count; i++)
        gradients[i].values = t->gradient_copy + ((const float *)gradients[i].values - t->optimizer.gradients);
    return WAZA_OK;
}

static waza_status set_up(waza_trainer *t, const waza_skill *skill, const waza_trainer_options *options,
                          waza_error *err) {
    const waza_policy *source = NULL;
    WAZA_TRY(waza_policy_of(skill, &source, err));
    WAZA_TRY(waza_options_take(&waza_trainer_table, options, &t->options, err));
    const size_t batch = (size_t)t->options.batch_size;
    t->policy = waza_policy_new(source, false);
    t->padded = WAZA_NEW(&t->graph.arena, float, batch *(size_t)source->options.chunk_size);
    if (!t->policy || !t->padded) return waza_out_of_memory(err);
    const char *backend = waza_backend_names[t->options.backend];
    t->graph.rough = true;
    WAZA_TRY(waza_nn_open_checked(&t->graph, backend, err));
    WAZA_TRY(copy_weights(t, source->store, err));
    waza_random_seed(&t->random, (uint64_t)t->options.seed);
    waza_builder b = {.graph = &t->graph,
                      .batch = batch,
                      .training = true,
                      .weights = &t->policy->store->weights,
                      .gradients = &t->gradients};
    WAZA_TRY(waza_act_build(&b, t->policy, &t->network, err));
    waza_nn_differentiate(t->network.loss);
    if (t->graph.device) WAZA_TRY(mirror_gradients(t, err));
    return waza_nn_prepare(&t->graph, backend, &t->session, err);
}

waza_status waza_trainer_create(const waza_skill *skill, const waza_trainer_options *options, waza_trainer **out,
                                waza_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return waza_out_of_memory(err);
    const waza_status status = set_up(*out, skill, options, err);
    if (status != WAZA_OK) waza_trainer_destroy(*out), *out = NULL;
    return status;
}

void waza_trainer_destroy(waza_trainer *t) {
    if (!t) return;
    if (t->policy) waza_skill_destroy(&t->policy->skill);
    waza_arena_release(&t->graph.arena);
    free(t);
}

// [batch, size] as they are, if the batch has them; `*given` tells.
static waza_status read_extra(const waza_trainer *t, const waza_arrays *batch, const char *name, size_t size,
                              float *out, bool *given, waza_error *err) {
    const waza_feature extra = {.name = name, .size = size, .normalisation = WAZA_IDENTITY};
    const waza_array *found = NULL;
    size_t count = (size_t)t->options.batch_size;
    *given = waza_arrays_find(batch, name) != NULL;
    if (!*given) return WAZA_OK;
    WAZA_TRY(waza_find_feature(&extra, batch, 1, &count, &found, err));
    return waza_normalise(&t->policy->features, &extra, found, 0, count, out, err);
}

// Steps past the end of an episode add nothing to the loss, which is a mean over the others.
static waza_status feed_padding(waza_trainer *t, const waza_arrays *batch, waza_error *err) {
    const waza_act_network *n = &t->network;
    const size_t steps = (size_t)t->policy->options.chunk_size, rows = (size_t)t->options.batch_size * steps,
                 size = n->shares->size / rows;
    bool given = false;
    WAZA_TRY(read_extra(t, batch, "action_is_pad", steps, t->padded, &given, err));
    if (!given) memset(t->padded, 0, rows * sizeof *t->padded);
    size_t valid = 0;
    for (size_t i = 0; i < rows; i++) valid += t->padded[i] == 0;
    for (size_t i = 0; i < rows * size; i++)
        n->shares->data[i] = t->padded[i / size] == 0 ? 1 / (float)(valid * size) : 0;
    for (size_t i = 0; n->hidden && i < rows; i += steps)
        memcpy(n->hidden->data + (i / steps + 1) * n->hidden->shape.at[1] - steps, t->padded + i,
               steps * sizeof *t->padded);
    return WAZA_OK;
}

static waza_status feed(waza_trainer *t, const waza_arrays *batch, waza_error *err) {
    const waza_features *features = &t->policy->features;
    const waza_act_network *n = &t->network;
    const waza_array *found[WAZA_MAX_FEATURES], *actions = NULL;
    const size_t steps = (size_t)t->policy->options.chunk_size;
    size_t count = (size_t)t->options.batch_size;
    WAZA_TRY(waza_find_observations(features, batch, &count, found, err));
    WAZA_TRY(waza_find_feature(waza_action_of(features), batch, steps, &count, &actions, err));
    WAZA_TRY(waza_feed_observations(features, found, 0, count, n, err));
    WAZA_TRY(waza_normalise(features, waza_action_of(features), actions, 0, count * steps,
                            n->inputs[features->count - 1]->data, err));
    WAZA_TRY(feed_padding(t, batch, err));
    bool given = true;
    if (n->noise) WAZA_TRY(read_extra(t, batch, "latent_noise", n->noise->shape.at[1], n->noise->data, &given, err));
    for (size_t i = 0; !given && i < n->noise->size; i++) {
        double value = 0;
        waza_random_normals(&t->random, &value, 1);
        n->noise->data[i] = (float)value;
    }
    return WAZA_OK;
}

waza_status waza_trainer_step(waza_trainer *t, const waza_arrays *batch, waza_step_report *report, waza_error *err) {
    const waza_act_network *n = &t->network;
    WAZA_TRY(feed(t, batch, err));
    const uint64_t seed = waza_digest(&t->optimizer.steps, sizeof t->optimizer.steps, (uint64_t)t->options.seed);
    WAZA_TRY(waza_nn_run(&t->session, seed, err));
    const double rate = t->groups[1].rate * waza_nn_schedule(&t->optimizer), loss = *n->loss->data;
    const double norm = isfinite(loss) ? waza_nn_optimizer_step(&t->optimizer) : NAN;
    WAZA_TRY(waza_nn_wait(&t->graph, err));
    if (!isfinite(norm))
        return waza_fail(err, WAZA_ERR_INFEASIBLE,
                         "the loss (%g) or its gradient is not finite; check the batch, or lower the learning rate",
                         loss);
    if (report) *report = (waza_step_report){loss, *n->l1->data, n->kl ? *n->kl->data : 0, norm, rate};
    return WAZA_OK;
}

const waza_arrays *waza_trainer_gradients(const waza_trainer *t) {
    if (t->gradient_copy) waza_nn_copy(&t->graph, t->gradient_copy, t->optimizer.gradients, t->optimizer.size);
    return waza_nn_wait(&t->graph, NULL) == WAZA_OK ? &t->gradients : NULL;
}

waza_status waza_trainer_skill(const waza_trainer *t, waza_skill **out, waza_error *err) {
    waza_policy *policy = waza_policy_new(t->policy, false);
    const waza_arrays *now = &t->policy->store->weights;
    waza_array *weights = policy ? WAZA_COPY(&policy->store->arena, waza_array, now->items, now->count) : NULL;
    for (waza_array *weight = weights; weights && weight < weights + now->count; weight++) {
        const float *values = weight->values;
        if (t->optimizer.average && t->optimizer.steps && !waza_is_frozen(weight->name))
            values = t->optimizer.average + (values - t->optimizer.weights);
        float *copy = WAZA_NEW(&policy->store->arena, float, waza_array_count(weight));
        if (copy) waza_nn_copy(&t->graph, copy, values, waza_array_count(weight));
        weight->values = copy;
        weight->name = waza_arena_text(&policy->store->arena, weight->name, strlen(weight->name));
    }
    if (weights) policy->store->weights = (waza_arrays){now->count, weights};
    return waza_policy_finish(policy, waza_nn_wait(&t->graph, err), out, err);
}

waza_status waza_trainer_profile(waza_trainer *t, char **json, waza_error *err) {
    return waza_json_finish(waza_nn_profile(&t->session, 3), json, err);
}
