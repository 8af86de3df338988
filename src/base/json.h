// Building JSON with one check at the end: a part that failed turns the whole into NULL.
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <jansson.h>

// Both take over `value`, which may be NULL.
WAZA_API void waza_json_put(json_t **object, const char *key, json_t *value);
WAZA_API void waza_json_push(json_t **array, json_t *value);
// null for what is not finite, as JSON has no word for it.
WAZA_API json_t *waza_json_number(double value);
WAZA_API json_t *waza_json_numbers(const double *values, size_t count);
// False unless `array` is exactly `count` numbers within ±1e30.
bool waza_json_to_numbers(const json_t *array, size_t count, double *values);
json_t *waza_json_sizes(const size_t *sizes, size_t count);
// Takes over `value`, which then lasts as long as `arena`. NULL if it is, or if memory ran out.
json_t *waza_json_keep(waza_arena *arena, json_t *value);
// An object from a file, kept in `arena`.
waza_status waza_json_read(const char *path, waza_arena *arena, json_t **object, waza_error *err);
// Takes over `value`, and gives text for waza_free().
WAZA_API waza_status waza_json_finish(json_t *value, char **text, waza_error *err);
