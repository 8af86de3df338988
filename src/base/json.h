// Building JSON with one check at the end: a part that failed turns the whole into NULL.
#pragma once

#include "base/error.h"

#include <jansson.h>

// Both take over `value`, which may be NULL.
WAZA_API void waza_json_put(json_t **object, const char *key, json_t *value);
WAZA_API void waza_json_push(json_t **array, json_t *value);
// null for what is not finite, as JSON has no word for it.
WAZA_API json_t *waza_json_number(double value);
WAZA_API json_t *waza_json_numbers(const double *values, size_t count);
// Takes over `value`, and gives text for waza_free().
WAZA_API waza_status waza_json_finish(json_t *value, char **text, waza_error *err);
