#include "base/json.h"

#include <math.h>

void waza_json_put(json_t **object, const char *key, json_t *value) {
    if (json_object_set_new(*object, key, value) == 0) return;
    json_decref(*object);
    *object = NULL;
}

void waza_json_push(json_t **array, json_t *value) {
    if (json_array_append_new(*array, value) == 0) return;
    json_decref(*array);
    *array = NULL;
}

json_t *waza_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *waza_json_numbers(const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) waza_json_push(&array, waza_json_number(values[i]));
    return array;
}

waza_status waza_json_finish(json_t *value, char **text, waza_error *err) {
    *text = value ? json_dumps(value, JSON_COMPACT) : NULL;
    json_decref(value);
    return *text ? WAZA_OK : waza_fail(err, WAZA_ERR_MEMORY, "out of memory, or a name that is not UTF-8 text");
}
