#include "policy/feature.h"

#include "base/json.h"
#include "base/text.h"

#include <math.h>

enum { MAX_IMAGE_SIDE = 4096 };

const char *const waza_feature_kinds[] = {"STATE", "ENV", "VISUAL", "ACTION"};
const char *const waza_normalisations[] = {"MEAN_STD", "MIN_MAX", "QUANTILES", "QUANTILE10", "IDENTITY"};
const char *const waza_statistic_names[][2] = {{"mean", "std"}, {"min", "max"}, {"q01", "q99"}, {"q10", "q90"}};

static waza_status check_shape(const waza_feature *f, waza_error *err) {
    const bool fits = f->kind == WAZA_FEATURE_CAMERA
                          ? f->size == 3 && f->height - 1 < MAX_IMAGE_SIDE && f->width - 1 < MAX_IMAGE_SIDE
                          : f->size - 1 < WAZA_MAX_FEATURE_SIZE && !f->height && !f->width;
    if (fits) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_INPUT,
                     "%s has the wrong shape: a camera is [3, height, width] with sides up to %d, and any other "
                     "feature is one row of up to %d",
                     f->name, MAX_IMAGE_SIDE, WAZA_MAX_FEATURE_SIZE);
}

static waza_status check_feature(const waza_feature *f, waza_error *err) {
    if (!f->name || !*f->name || !waza_is_utf8(f->name) || (unsigned)f->kind > WAZA_FEATURE_ACTION ||
        (unsigned)f->normalisation > WAZA_IDENTITY)
        return waza_fail(err, WAZA_ERR_INPUT, "a feature needs a name in UTF-8, a kind and a normalisation");
    WAZA_TRY(check_shape(f, err));
    if (f->normalisation == WAZA_IDENTITY) return WAZA_OK;
    const char *const *names = waza_statistic_names[f->normalisation];
    const double *first = f->statistics[0], *second = f->statistics[1];
    if (!first || !second)
        return waza_fail(err, WAZA_ERR_INPUT, "%s has no statistics (%s and %s)", f->name, names[0], names[1]);
    for (size_t i = 0; i < f->size; i++)
        if (!(fabs(first[i]) < 1e30 && fabs(second[i]) < 1e30 &&
              second[i] >= (f->normalisation == WAZA_MEAN_STD ? 0 : first[i])))
            return waza_fail(err, WAZA_ERR_INPUT,
                             "the statistics of %s were never set, or make no sense: %s is %g and %s is %g", f->name,
                             names[0], first[i], names[1], second[i]);
    return WAZA_OK;
}

waza_status waza_features_init(waza_features *features, const waza_feature *given, size_t count, double epsilon,
                               waza_arena *arena, waza_error *err) {
    size_t counts[WAZA_FEATURE_ACTION + 1] = {0};
    for (size_t i = 0; i < count && i <= WAZA_MAX_FEATURES; i++) {
        WAZA_TRY(check_feature(&given[i], err));
        counts[given[i].kind]++;
        for (size_t j = 0; j < i; j++)
            if (strcmp(given[i].name, given[j].name) == 0)
                return waza_fail(err, WAZA_ERR_INPUT, "two features are called %s", given[i].name);
    }
    if (counts[WAZA_FEATURE_STATE] > 1 || counts[WAZA_FEATURE_ENVIRONMENT] > 1 ||
        counts[WAZA_FEATURE_CAMERA] > WAZA_MAX_CAMERAS || counts[WAZA_FEATURE_ACTION] != 1 || count < 2)
        return waza_fail(
            err, WAZA_ERR_INPUT,
            "a policy has one action, and observes at least one of a state, an environment state and up to %d cameras",
            WAZA_MAX_CAMERAS);
    if (!(epsilon > 0 && epsilon <= 1)) return waza_fail(err, WAZA_ERR_INPUT, "the normalisation's eps is %g", epsilon);
    waza_features ordered = {.epsilon = epsilon};
    for (waza_feature_kind kind = 0; kind <= WAZA_FEATURE_ACTION; kind++)
        for (size_t i = 0; i < count; i++)
            if (given[i].kind == kind) ordered.items[ordered.count++] = given[i];
    waza_features_copy(&ordered, arena, features);
    return arena->failed ? waza_out_of_memory(err) : WAZA_OK;
}

void waza_features_copy(const waza_features *from, waza_arena *arena, waza_features *to) {
    *to = *from;
    for (waza_feature *f = to->items; f < to->items + to->count; f++) {
        f->name = waza_arena_text(arena, f->name, strlen(f->name));
        if (f->alias) f->alias = waza_arena_text(arena, f->alias, strlen(f->alias));
        for (size_t i = 0; i < 2; i++)
            f->statistics[i] =
                f->normalisation == WAZA_IDENTITY ? NULL : WAZA_COPY(arena, double, f->statistics[i], f->size);
    }
}

static size_t index_among(const char *word, const char *const *words, size_t count) {
    size_t index = 0;
    while (index < count && !(word && waza_text_is(waza_text_of(word), words[index]))) index++;
    return index;
}

waza_status waza_feature_from_json(const char *name, json_t *json, waza_feature *feature, waza_error *err) {
    const char *type = json_string_value(json_object_get(json, "type"));
    const json_t *shape = json_object_get(json, "shape");
    *feature = (waza_feature){
        .name = name, .kind = (waza_feature_kind)index_among(type, waza_feature_kinds, WAZA_COUNT(waza_feature_kinds))};
    if (feature->kind > WAZA_FEATURE_ACTION)
        return waza_fail(err, WAZA_ERR_INPUT, "%s is of the type %s, which ACT does not take", name,
                         type ? type : "(none)");
    size_t *const sizes[] = {&feature->size, &feature->height, &feature->width};
    for (size_t i = 0; json_array_size(shape) <= 3 && i < 3; i++)
        *sizes[i] = (size_t)json_integer_value(json_array_get(shape, i));
    return check_shape(feature, err);
}

json_t *waza_feature_to_json(const waza_feature *f) {
    return json_pack("{ss so}", "type", waza_feature_kinds[f->kind], "shape",
                     waza_json_sizes((const size_t[]){f->size, f->height, f->width}, f->height ? 3 : 1));
}

waza_status waza_feature_choose_normalisation(waza_feature *feature, const char *name, waza_error *err) {
    feature->normalisation =
        (waza_normalisation)index_among(name, waza_normalisations, WAZA_COUNT(waza_normalisations));
    if (feature->normalisation <= WAZA_IDENTITY) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_INPUT, "the normalisation %s, of %s, is not supported", name ? name : "(none)",
                     feature->name);
}

double waza_unnormalise(const waza_features *features, size_t index, float value) {
    const waza_feature *action = waza_action_of(features);
    if (action->normalisation == WAZA_IDENTITY) return value;
    const double first = action->statistics[0][index], second = action->statistics[1][index];
    if (action->normalisation == WAZA_MEAN_STD) return first + value * second;
    return first + (value + 1.0) / 2 * (second > first ? second - first : features->epsilon);
}
