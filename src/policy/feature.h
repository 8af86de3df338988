// What a policy observes and commands, and how each is normalised.
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <jansson.h>
#include <waza/policy.h>

enum { WAZA_MAX_CAMERAS = 16, WAZA_MAX_FEATURES = WAZA_MAX_CAMERAS + 3, WAZA_MAX_FEATURE_SIZE = 4096 };
#define WAZA_DEFAULT_EPSILON 1e-8

// In the order of waza_feature_kind; the last is the action.
typedef struct waza_features {
    waza_feature items[WAZA_MAX_FEATURES];
    size_t count;
    double epsilon; // keeps a division by a spread of 0 finite
} waza_features;

static inline const waza_feature *waza_action_of(const waza_features *features) {
    return &features->items[features->count - 1];
}

// As LeRobot spells them.
extern const char *const waza_feature_kinds[WAZA_FEATURE_ACTION + 1], *const waza_normalisations[WAZA_IDENTITY + 1];
extern const char *const waza_statistic_names[WAZA_IDENTITY][2];

// Checks `given`, and keeps a copy of it in order.
waza_status waza_features_init(waza_features *features, const waza_feature *given, size_t count, double epsilon,
                               waza_arena *arena, waza_error *err);
// Check the arena afterwards.
void waza_features_copy(const waza_features *from, waza_arena *arena, waza_features *to);

// LeRobot's {"type": …, "shape": […]}. The name is borrowed.
waza_status waza_feature_from_json(const char *name, json_t *json, waza_feature *feature, waza_error *err);
json_t *waza_feature_to_json(const waza_feature *feature);
// Sets `normalisation` from its name.
waza_status waza_feature_choose_normalisation(waza_feature *feature, const char *name, waza_error *err);

// One of the action's numbers, from the network's units to the robot's.
double waza_unnormalise(const waza_features *features, size_t index, float value);

// observation.c. Finds a feature's array and checks its shape: `batch` items of `rows` rows, where an axis of 1 may be
// left out. With a `*batch` of 0, any number will do, and is given back.
waza_status waza_find_feature(const waza_feature *feature, const waza_arrays *arrays, size_t rows, size_t *batch,
                              const waza_array **found, waza_error *err);
// Checks and normalises `count` items from `first` of that array, into `out`; images get their channels last.
waza_status waza_normalise(const waza_features *features, const waza_feature *feature, const waza_array *array,
                           size_t first, size_t count, float *out, waza_error *err);
