// ACT's options and its row in the method table: making, saving, loading and describing one.
#include "base/json.h"
#include "base/options.h"
#include "policy/act.h"
#include "policy/methods.h"

#include <math.h>

#define COUNT(name, fallback, max, help) WAZA_INTEGER(waza_act_options, name, #name, fallback, 1, max, help)
#define NUMBER(name, fallback, min, max, help) WAZA_NUMBER(waza_act_options, name, #name, fallback, min, max, help)

static const waza_option OPTIONS[] = {
    COUNT(chunk_size, 100, 4096, "Actions that one inference gives"),
    COUNT(n_action_steps, 100, 4096, "Of those, how many are played before the next"),
    NUMBER(temporal_ensemble_coeff, INFINITY, -100, 100,
           "Average overlapping chunks with weights exp(-m i), i = 0 the oldest"),
    WAZA_CHOICE(waza_act_options, vision_backbone, "vision_backbone", "resnet18|resnet34|resnet50",
                "The image network"),
    COUNT(dim_model, 512, 8192, "Width of a token"),
    COUNT(n_heads, 8, 1024, "Of attention"),
    COUNT(dim_feedforward, 3200, 65536, "Width inside a feed-forward layer"),
    COUNT(n_encoder_layers, 4, 64, "Layers over the observation"),
    COUNT(n_decoder_layers, 1, 64, "Layers over the chunk"),
    WAZA_CHOICE(waza_act_options, feedforward_activation, "feedforward_activation", "relu|gelu",
                "Inside a feed-forward layer"),
    WAZA_FLAG(waza_act_options, pre_norm, "pre_norm", "Normalise before each branch, not after its sum"),
    WAZA_FLAG_ON(waza_act_options, use_vae, "use_vae", "Train with a style encoder"),
    COUNT(latent_dim, 32, 4096, "Numbers in a style"),
    COUNT(n_vae_encoder_layers, 4, 64, "Layers of the style encoder"),
    NUMBER(dropout, 0.1, 0, 0.99, "The share that training drops"),
    NUMBER(kl_weight, 10, 0, 1e6, "Of the style's KL divergence in the loss"),
    NUMBER(optimizer_lr, 1e-5, 0, 10, "The learning rate"),
    NUMBER(optimizer_lr_backbone, 1e-5, 0, 10, "That of the image network"),
    NUMBER(optimizer_weight_decay, 1e-4, 0, 100, "AdamW's decay"),
};
const waza_option_table waza_act_table = WAZA_TABLE(waza_act_options, OPTIONS, NULL);

waza_act_options waza_act_defaults(void) {
    waza_act_options options;
    waza_options_init(&waza_act_table, &options);
    return options;
}

static waza_status create(waza_policy *policy, const waza_feature *features, size_t count,
                          const waza_act_options *options, waza_builder *b, waza_error *err) {
    WAZA_TRY(waza_options_take(&waza_act_table, options, &policy->options, err));
    if (policy->options.n_action_steps == waza_act_defaults().n_action_steps) // the default follows the other two
        policy->options.n_action_steps = isfinite(policy->options.temporal_ensemble_coeff)
                                             ? 1
                                             : (int)fmin(policy->options.chunk_size, policy->options.n_action_steps);
    WAZA_TRY(waza_policy_check_options(policy, err));
    WAZA_TRY(waza_features_init(&policy->features, features, count, WAZA_DEFAULT_EPSILON, &policy->skill.arena, err));
    b->weights = &policy->store->weights, b->arena = &policy->store->arena;
    waza_act_network network;
    return waza_act_build(b, policy, &network, err);
}

waza_status waza_act_create(const waza_feature *features, size_t feature_count, const waza_act_options *options,
                            const waza_arrays *backbone, uint64_t seed, waza_skill **out, waza_error *err) {
    waza_random random;
    waza_random_seed(&random, seed);
    waza_nn_graph graph = {0};
    waza_builder b = {.graph = &graph, .batch = 1, .training = true, .random = &random, .pretrained = backbone};
    waza_policy *policy = waza_policy_new(NULL, false);
    const waza_status status = policy ? create(policy, features, feature_count, options, &b, err) : WAZA_OK;
    waza_arena_release(&graph.arena);
    return waza_policy_finish(policy, status, out, err);
}

static json_t *features_json(const waza_features *features, bool with_statistics) {
    json_t *all = json_object();
    for (const waza_feature *f = features->items; f < features->items + features->count; f++) {
        json_t *json = waza_feature_to_json(f);
        waza_json_put(&json, "normalisation", json_string(waza_normalisations[f->normalisation]));
        for (size_t i = 0; with_statistics && f->statistics[0] && i < 2; i++)
            waza_json_put(&json, waza_statistic_names[f->normalisation][i],
                          waza_json_numbers(f->statistics[i], f->size));
        if (f->alias) waza_json_put(&json, "alias", json_string(f->alias));
        waza_json_put(&all, f->name, json);
    }
    return all;
}

static void save(const waza_skill *skill, waza_archive *archive) {
    const waza_policy *policy = (const waza_policy *)skill;
    waza_json_put(&archive->metadata, "options", waza_options_to_json(&waza_act_table, &policy->options));
    waza_json_put(&archive->metadata, "features", features_json(&policy->features, true));
    waza_json_put(&archive->metadata, "epsilon", json_real(policy->features.epsilon));
    if (policy->int8) waza_json_put(&archive->metadata, "int8", json_deep_copy(policy->int8));
    archive->arrays = policy->store->weights;
}

static void describe(const waza_skill *skill, json_t **description) {
    const waza_policy *policy = (const waza_policy *)skill;
    size_t count = 0;
    for (size_t i = 0; i < policy->store->weights.count; i++)
        if (!waza_is_frozen(policy->store->weights.items[i].name))
            count += waza_array_count(&policy->store->weights.items[i]);
    waza_json_put(description, "features", features_json(&policy->features, false));
    waza_json_put(description, "options", waza_options_to_json(&waza_act_table, &policy->options));
    waza_json_put(description, "parameters", json_integer((json_int_t)count));
    waza_json_put(description, "precision", json_string(policy->int8 ? "int8" : "fp32"));
    if (policy->int8)
        waza_json_put(description, "int8_error", json_real(json_number_value(json_object_get(policy->int8, "error"))));
}

static waza_status load_feature(const char *name, json_t *json, waza_arena *arena, waza_feature *f, waza_error *err) {
    WAZA_TRY(waza_feature_from_json(name, json, f, err));
    WAZA_TRY(waza_feature_choose_normalisation(f, json_string_value(json_object_get(json, "normalisation")), err));
    f->alias = json_string_value(json_object_get(json, "alias"));
    for (size_t i = 0; f->normalisation != WAZA_IDENTITY && i < 2; i++) {
        double *values = WAZA_NEW(arena, double, f->size);
        if (!values) return waza_out_of_memory(err);
        if (waza_json_to_numbers(json_object_get(json, waza_statistic_names[f->normalisation][i]), f->size, values))
            f->statistics[i] = values;
    }
    return WAZA_OK;
}

static waza_status load_into(waza_policy *policy, waza_archive *archive, waza_error *err) {
    json_t *options = NULL, *features = NULL, *value = NULL, *int8 = NULL;
    const char *name = NULL;
    double epsilon = 0;
    if (json_unpack(archive->metadata, "{so so sF s?o}", "options", &options, "features", &features, "epsilon",
                    &epsilon, "int8", &int8) != 0 ||
        json_object_size(features) > WAZA_MAX_FEATURES)
        return waza_damaged(archive, err, "its description of the policy is not valid");
    json_object_foreach(options, name, value)
        WAZA_TRY(waza_options_set_json(&waza_act_table, &policy->options, name, value, err));
    json_object_foreach(json_object_get(int8, "bits"), name,
                        value) if (json_integer_value(value) != 8 &&
                                   json_integer_value(value) !=
                                       16) return waza_damaged(archive, err, "a layer has neither 8 nor 16 bits");
    WAZA_TRY(waza_policy_check_options(policy, err));
    waza_feature given[WAZA_MAX_FEATURES];
    size_t count = 0;
    json_object_foreach(features, name, value)
        WAZA_TRY(load_feature(name, value, &archive->arena, &given[count++], err));
    WAZA_TRY(waza_features_init(&policy->features, given, count, epsilon, &policy->skill.arena, err));
    policy->int8 = waza_json_keep(&policy->skill.arena, json_incref(int8));
    policy->store->arena = archive->arena, archive->arena = (waza_arena){0};
    return waza_policy_adopt(policy, &archive->arrays, archive->path, err);
}

static waza_status load(const waza_method *method, waza_archive *archive, waza_skill **out, waza_error *err) {
    (void)method;
    waza_policy *policy = waza_policy_new(NULL, false);
    return waza_policy_finish(policy, policy ? load_into(policy, archive, err) : WAZA_OK, out, err);
}

const waza_method waza_act_method = {
    .info = {"act", "policy", "Action chunking transformer: from cameras and joints to the next actions", NULL},
    .save = save,
    .load = load,
    .describe = describe,
    .controller = waza_policy_controller,
};
