// Writes a checkpoint in the layout that LeRobot has had since 0.4.0.
#include "base/file.h"
#include "base/json.h"
#include "base/options.h"
#include "policy/model.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CONFIG, MODEL, BEFORE, AFTER, STATISTICS_BEFORE, STATISTICS_AFTER, FILES };
static const char *const NAMES[FILES] = {"config.json",
                                         "model.safetensors",
                                         "policy_preprocessor.json",
                                         "policy_postprocessor.json",
                                         "policy_preprocessor_step_3_normalizer_processor.safetensors",
                                         "policy_postprocessor_step_0_unnormalizer_processor.safetensors"};

typedef struct draft {
    const waza_policy *policy;
    char folder[PATH_MAX - 128], path[PATH_MAX];
    waza_arena arena;
} draft;

static const char *path_of(draft *d, size_t file) {
    snprintf(d->path, sizeof d->path, "%s/%s", d->folder, NAMES[file]);
    return d->path;
}

static waza_status write_json(draft *d, size_t file, json_t *value, waza_error *err) {
    char *text = value ? json_dumps(value, JSON_INDENT(2)) : NULL;
    json_decref(value);
    const waza_status status =
        text ? waza_file_write(path_of(d, file), text, strlen(text), err) : waza_out_of_memory(err);
    free(text);
    return status;
}

static waza_status write_arrays(draft *d, size_t file, const waza_arrays *arrays, waza_error *err) {
    char *bytes = NULL;
    size_t size = 0;
    WAZA_TRY(waza_safetensors_build(arrays, json_pack("{ss}", "format", "pt"), &d->arena, &bytes, &size, err));
    return waza_file_write(path_of(d, file), bytes, size, err);
}

static json_t *features_json(const waza_features *features, size_t first, size_t end) {
    json_t *all = json_object();
    for (size_t i = first; i < end; i++)
        waza_json_put(&all, features->items[i].name, waza_feature_to_json(&features->items[i]));
    return all;
}

static json_t *mapping_json(const waza_features *features) {
    json_t *mapping = json_object();
    for (const waza_feature *f = features->items; f < features->items + features->count; f++)
        waza_json_put(&mapping, waza_feature_kinds[f->kind], json_string(waza_normalisations[f->normalisation]));
    return mapping;
}

static json_t *normaliser_json(const waza_features *features, const char *name, size_t first, size_t file) {
    return json_pack("{ss s{sf so so} ss}", "registry_name", name, "config", "eps", features->epsilon, "features",
                     features_json(features, first, features->count), "norm_map", mapping_json(features), "state_file",
                     NAMES[file]);
}

static waza_status write_descriptions(draft *d, waza_error *err) {
    const waza_features *features = &d->policy->features;
    const size_t inputs = features->count - 1;
    json_t *config =
        json_pack("{ss si so so so sn}", "type", "act", "n_obs_steps", 1, "input_features",
                  features_json(features, 0, inputs), "output_features", features_json(features, inputs, inputs + 1),
                  "normalization_mapping", mapping_json(features), "pretrained_backbone_weights");
    if (json_object_update_new(config, waza_options_to_json(&waza_act_table, &d->policy->options)) != 0)
        d->arena.failed = true;
    WAZA_TRY(write_json(d, CONFIG, config, err));
    json_t *renaming = json_object();
    for (const waza_feature *f = features->items; f < features->items + inputs; f++)
        if (f->alias) waza_json_put(&renaming, f->alias, json_string(f->name));
    json_t *device = waza_json_keep(&d->arena, json_pack("{ss s{ss sn}}", "registry_name", "device_processor", "config",
                                                         "device", "cpu", "float_dtype"));
    WAZA_TRY(write_json(d, BEFORE,
                        json_pack("{ss s[{ss s{so}} {ss s{}} O o]}", "name", "policy_preprocessor", "steps",
                                  "registry_name", "rename_observations_processor", "config", "rename_map", renaming,
                                  "registry_name", "to_batch_processor", "config", device,
                                  normaliser_json(features, "normalizer_processor", 0, STATISTICS_BEFORE)),
                        err));
    return write_json(d, AFTER,
                      json_pack("{ss s[o O]}", "name", "policy_postprocessor", "steps",
                                normaliser_json(features, "unnormalizer_processor", inputs, STATISTICS_AFTER), device),
                      err);
}

static waza_status write_files(draft *d, waza_error *err) {
    const waza_features *features = &d->policy->features;
    waza_array items[2 * WAZA_MAX_FEATURES];
    waza_arrays statistics = {0, items};
    for (const waza_feature *f = features->items; f < features->items + features->count; f++)
        for (size_t i = 0; f->statistics[0] && i < 2; i++) {
            const size_t length = strlen(f->name) + 8;
            char *name = WAZA_NEW(&d->arena, char, length);
            float *values = WAZA_NEW(&d->arena, float, f->size);
            if (!name || !values) return waza_out_of_memory(err);
            snprintf(name, length, "%s.%s", f->name, waza_statistic_names[f->normalisation][i]);
            for (size_t j = 0; j < f->size; j++) values[j] = (float)f->statistics[i][j];
            items[statistics.count++] = (waza_array){name, WAZA_FLOAT32, f->height ? 3 : 1, {f->size, 1, 1}, values};
        }
    WAZA_TRY(write_descriptions(d, err));
    WAZA_TRY(write_arrays(d, STATISTICS_BEFORE, &statistics, err));
    WAZA_TRY(write_arrays(d, STATISTICS_AFTER, &statistics, err));
    return d->arena.failed ? waza_out_of_memory(err) : write_arrays(d, MODEL, &d->policy->store->weights, err);
}

// LeRobot finds these three by name, and has one normalisation for each kind.
static waza_status check_features(const waza_features *features, waza_error *err) {
    static const char *const WANTED[] = {"observation.state", "observation.environment_state", NULL, "action"};
    for (const waza_feature *f = features->items; f < features->items + features->count; f++) {
        if (WANTED[f->kind] && strcmp(f->name, WANTED[f->kind]) != 0)
            return waza_fail(err, WAZA_ERR_ARGUMENT, "LeRobot needs the feature %s to be called %s", f->name,
                             WANTED[f->kind]);
        if (f > features->items && f[-1].kind == f->kind && f[-1].normalisation != f->normalisation)
            return waza_fail(err, WAZA_ERR_ARGUMENT, "LeRobot needs %s and %s to be normalised alike", f[-1].name,
                             f->name);
    }
    if (features->count > 2 || features->items[0].kind != WAZA_FEATURE_STATE) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_ARGUMENT, "LeRobot's ACT needs a camera or an environment state");
}

waza_status waza_policy_export(const waza_skill *skill, const char *folder, waza_error *err) {
    draft d = {0};
    WAZA_TRY(waza_policy_of(skill, &d.policy, err));
    WAZA_TRY(check_features(&d.policy->features, err));
    int length = (int)strlen(folder);
    while (length > 1 && folder[length - 1] == '/') length--;
    errno = ENAMETOOLONG;
    if (snprintf(d.folder, sizeof d.folder, "%.*s.%d.tmp", length, folder, gettid()) >= (int)sizeof d.folder ||
        mkdir(d.folder, 0777) != 0)
        return waza_fail(err, WAZA_ERR_IO, "cannot write %s: %s", folder, strerror(errno));
    waza_status status = write_files(&d, err);
    // This replaces nothing but an empty folder.
    if (status == WAZA_OK && rename(d.folder, folder) != 0)
        status = waza_fail(err, WAZA_ERR_IO, "cannot write %s: %s; name a folder that does not exist yet", folder,
                           strerror(errno));
    for (size_t file = 0; status != WAZA_OK && file < FILES; file++) unlink(path_of(&d, file));
    if (status != WAZA_OK) rmdir(d.folder);
    waza_arena_release(&d.arena);
    return status;
}
