// Reads a LeRobot checkpoint. Up to 0.3.3 its statistics lie among the weights; since then, with its processors.
#include "base/file.h"
#include "base/json.h"
#include "base/options.h"
#include "base/text.h"
#include "policy/methods.h"
#include "policy/model.h"

#include <unistd.h>

typedef struct checkpoint {
    const char *folder;
    waza_policy *policy;
    waza_arrays model;
    waza_feature features[WAZA_MAX_FEATURES];
    size_t count;
    double epsilon;
    waza_arena arena;
} checkpoint;

typedef struct file_name {
    char text[PATH_MAX];
} file_name;

static file_name inside(const char *folder, const char *name) {
    file_name path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder, name) >= (int)sizeof path.text) *path.text = '\0';
    return path;
}

static bool holds(const char *folder, const char *name) {
    return access(inside(folder, name).text, F_OK) == 0;
}

bool waza_is_checkpoint(const char *path) {
    return holds(path, "pretrained_model/config.json") || holds(path, "model.safetensors") ||
           (holds(path, "config.json") && holds(path, "policy_preprocessor.json"));
}

// A key that waza does not know may change what the network does, so it passes only while it is off.
static waza_status read_option(checkpoint *c, const char *key, const json_t *value, waza_error *err) {
    static const char WITHOUT_EFFECT[] =
        "type|input_features|output_features|normalization_mapping|device|dtype|use_amp|push_to_hub|repo_id|private|"
        "tags|"
        "license|pretrained_path|pretrained_revision|pretrained_backbone_weights|optimizer_fused";
    if (waza_option_find(&waza_act_table, key))
        return waza_options_set_json(&waza_act_table, &c->policy->options, key, value, err);
    const double usual = strcmp(key, "n_obs_steps") == 0;
    if (waza_text_choice(waza_text_of(key), WITHOUT_EFFECT) >= 0 || json_is_null(value) || json_is_false(value) ||
        (json_is_number(value) && json_number_value(value) == usual))
        return WAZA_OK;
    return waza_fail(err, WAZA_ERR_INPUT, "its value of %s is not supported", key);
}

static waza_status read_config(checkpoint *c, json_t *config, waza_error *err) {
    const char *key = json_string_value(json_object_get(config, "type"));
    json_t *value = NULL;
    if (!key || strcmp(key, "act") != 0)
        return waza_fail(err, WAZA_ERR_INPUT, "its type is %s, and waza runs only act", key ? key : "not given");
    json_object_foreach(config, key, value) WAZA_TRY(read_option(c, key, value, err));
    for (size_t side = 0; side < 2; side++)
        json_object_foreach(json_object_get(config, side ? "output_features" : "input_features"), key, value) {
            waza_feature *f = &c->features[c->count];
            if (c->count == WAZA_MAX_FEATURES)
                return waza_fail(err, WAZA_ERR_INPUT, "it has more than %d features", WAZA_MAX_FEATURES);
            WAZA_TRY(waza_feature_from_json(key, value, f, err));
            // LeRobot's ACT passes over any other state, such as observation.effort.
            c->count += f->kind != WAZA_FEATURE_STATE || strcmp(key, "observation.state") == 0;
        }
    return waza_policy_check_options(c->policy, err);
}

// A kind that `mapping` leaves out is not normalised.
static waza_status read_statistics(checkpoint *c, waza_feature *f, const json_t *mapping, const waza_arrays *arrays,
                                   const char *stem, waza_error *err) {
    const json_t *mode = json_object_get(mapping, waza_feature_kinds[f->kind]);
    WAZA_TRY(waza_feature_choose_normalisation(f, mode ? json_string_value(mode) : "IDENTITY", err));
    for (size_t i = 0; f->normalisation != WAZA_IDENTITY && i < 2; i++) {
        char name[512];
        snprintf(name, sizeof name, "%s.%s", stem, waza_statistic_names[f->normalisation][i]);
        const waza_array *found = waza_arrays_find(arrays, name);
        if (!found)
            return waza_fail(err, WAZA_ERR_INPUT, "the statistic %s is missing, and %s is never used unnormalised",
                             name, f->name);
        if (waza_array_count(found) != f->size || !waza_element_size(found->element))
            return waza_fail(err, WAZA_ERR_INPUT, "the statistic %s is %s, but %s needs %zu numbers", name,
                             waza_shape_as_text(found->rank, found->shape).text, f->name, f->size);
        float narrow[WAZA_MAX_FEATURE_SIZE];
        double *values = WAZA_NEW(&c->arena, double, f->size);
        if (!values) return waza_out_of_memory(err);
        waza_array_floats(found, 0, f->size, narrow);
        for (size_t j = 0; j < f->size; j++) values[j] = narrow[j];
        f->statistics[i] = values;
    }
    return WAZA_OK;
}

static waza_status read_old_statistics(checkpoint *c, const json_t *config, waza_error *err) {
    const json_t *mapping = json_object_get(config, "normalization_mapping");
    if (!json_is_object(mapping))
        return waza_fail(err, WAZA_ERR_INPUT, "it has neither a normalization_mapping nor policy_preprocessor.json");
    for (waza_feature *f = c->features; f < c->features + c->count; f++) {
        const bool output = f->kind == WAZA_FEATURE_ACTION;
        char stem[400];
        snprintf(stem, sizeof stem, "%s.buffer_%s", output ? "unnormalize_outputs" : "normalize_inputs", f->name);
        for (char *dot = strchr(stem, '.'); dot && (dot = strchr(dot + 1, '.'));) *dot = '_';
        WAZA_TRY(read_statistics(c, f, mapping, &c->model, stem, err));
        // This layout always adds epsilon to an input's range.
        for (size_t j = 0; !output && f->normalisation == WAZA_MIN_MAX && j < f->size; j++)
            ((double *)f->statistics[1])[j] += c->epsilon;
    }
    return WAZA_OK;
}

static waza_status read_normaliser(checkpoint *c, const json_t *step, bool outputs, waza_error *err) {
    const json_t *config = json_object_get(step, "config"), *mapping = json_object_get(config, "norm_map"),
                 *epsilon = json_object_get(config, "eps");
    const json_t *only = json_object_get(config, "normalize_observation_keys");
    const char *file = json_string_value(json_object_get(step, "state_file"));
    if (!json_is_object(mapping) || (only && !json_is_null(only)) || (file && strchr(file, '/')))
        return waza_fail(err, WAZA_ERR_INPUT,
                         "a normaliser needs a norm_map, no normalize_observation_keys, and its state_file beside it");
    waza_arrays arrays = {0};
    if (file) WAZA_TRY(waza_safetensors_open(inside(c->folder, file).text, &c->arena, &arrays, err));
    if (epsilon && !outputs) c->epsilon = json_number_value(epsilon);
    for (waza_feature *f = c->features; f < c->features + c->count; f++) {
        if ((f->kind == WAZA_FEATURE_ACTION) != outputs) continue;
        WAZA_TRY(read_statistics(c, f, mapping, &arrays, f->name, err));
        if (f->normalisation != WAZA_IDENTITY && !json_object_get(json_object_get(config, "features"), f->name))
            return waza_fail(err, WAZA_ERR_INPUT, "the normaliser leaves out %s", f->name);
    }
    return WAZA_OK;
}

static void read_renaming(checkpoint *c, const json_t *step) {
    const char *from = NULL;
    json_t *to = NULL;
    json_object_foreach(json_object_get(json_object_get(step, "config"), "rename_map"), from,
                        to) for (waza_feature *f = c->features; f < c->features + c->count;
                                 f++) if (json_is_string(to) && strcmp(f->name, json_string_value(to)) == 0) f->alias =
        from;
}

static waza_status read_processor(checkpoint *c, bool outputs, waza_error *err) {
    const char *file = outputs ? "policy_postprocessor.json" : "policy_preprocessor.json",
               *wanted = outputs ? "unnormalizer_processor" : "normalizer_processor";
    json_t *processor = NULL, *step = NULL;
    size_t index = 0, normalisers = 0;
    WAZA_TRY(waza_json_read(inside(c->folder, file).text, &c->arena, &processor, err));
    json_array_foreach(json_object_get(processor, "steps"), index, step) {
        const char *name =
            json_string_value(json_object_get(step, json_object_get(step, "class") ? "class" : "registry_name"));
        const int known = waza_text_choice(waza_text_of(name ? name : ""),
                                           "rename_observations_processor|to_batch_processor|device_processor");
        if (known == 0) read_renaming(c, step);
        if (known >= 0) continue;
        if (!name || strcmp(name, wanted) != 0 || normalisers++)
            return waza_fail(err, WAZA_ERR_INPUT, "the step %s of %s is not supported", name ? name : "with no name",
                             file);
        WAZA_TRY(read_normaliser(c, step, outputs, err));
    }
    return normalisers ? WAZA_OK
                       : waza_fail(err, WAZA_ERR_INPUT, "%s has no %s, and waza never runs unnormalised", file, wanted);
}

static waza_status interpret(checkpoint *c, json_t *config, waza_error *err) {
    WAZA_TRY(read_config(c, config, err));
    WAZA_TRY(
        waza_safetensors_open(inside(c->folder, "model.safetensors").text, &c->policy->store->arena, &c->model, err));
    const bool old = !holds(c->folder, "policy_preprocessor.json");
    WAZA_TRY(old ? read_old_statistics(c, config, err) : read_processor(c, false, err));
    if (!old) WAZA_TRY(read_processor(c, true, err));
    WAZA_TRY(waza_features_init(&c->policy->features, c->features, c->count, c->epsilon, &c->policy->skill.arena, err));
    return waza_policy_adopt(c->policy, &c->model, "model.safetensors", err);
}

waza_status waza_checkpoint_import(const char *path, waza_skill **out, waza_error *err) {
    const file_name nested = inside(path, "pretrained_model");
    checkpoint c = {.folder = holds(path, "pretrained_model/config.json") ? nested.text : path,
                    .policy = waza_policy_new(NULL, false),
                    .epsilon = WAZA_DEFAULT_EPSILON};
    json_t *config = NULL;
    waza_error cause = {0};
    waza_status status = waza_json_read(inside(c.folder, "config.json").text, &c.arena, &config, err);
    if (status == WAZA_OK && c.policy && interpret(&c, config, &cause) != WAZA_OK)
        status = waza_fail(err, cause.status == WAZA_ERR_ARGUMENT ? WAZA_ERR_INPUT : cause.status, "%s: %s", c.folder,
                           cause.message);
    waza_arena_release(&c.arena);
    return waza_policy_finish(c.policy, status, out, err);
}
