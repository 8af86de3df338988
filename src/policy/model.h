// What a policy holds.
#pragma once

#include "base/method.h"
#include "policy/feature.h"

#include <stdatomic.h>

// Weights never change, so policies that differ in nothing else share them.
typedef struct waza_store {
    atomic_size_t users;
    waza_arrays weights; // all float32, and aligned
    bool mapped;         // they lie in a file
    waza_arena arena;
} waza_store;

typedef struct waza_policy {
    waza_skill skill;
    waza_act_options options;
    waza_features features;
    waza_store *store;
    json_t *int8; // NULL, or {"error": …, "bits": {layer: 8 or 16}}
} waza_policy;

// With an empty store of its own; or, from `like`, with its options, features and, if `same_weights`, its store.
waza_policy *waza_policy_new(const waza_policy *like, bool same_weights);
waza_status waza_policy_of(const waza_skill *skill, const waza_policy **policy, waza_error *err);
// Hands `policy` (which may be NULL) to the caller if `status` is WAZA_OK and it is whole; otherwise destroys it.
waza_status waza_policy_finish(waza_policy *policy, waza_status status, waza_skill **out, waza_error *err);
// Checks what the option table cannot.
waza_status waza_policy_check_options(const waza_policy *policy, waza_error *err);
// Takes the "model." arrays of a file, mapped in the store's arena, as the weights. Any that the network does not use
// is refused, like any that is missing, misshapen or not finite. `source` names the file.
waza_status waza_policy_adopt(waza_policy *policy, const waza_arrays *arrays, const char *source, waza_error *err);
