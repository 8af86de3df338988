#include "base/json.h"

#include "base/file.h"

#include <math.h>
#include <string.h>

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

bool waza_json_to_numbers(const json_t *array, size_t count, double *values) {
    bool valid = json_array_size(array) == count;
    for (size_t i = 0; valid && i < count; i++) {
        values[i] = json_number_value(json_array_get(array, i));
        valid = json_is_number(json_array_get(array, i)) && fabs(values[i]) <= 1e30;
    }
    return valid;
}

json_t *waza_json_sizes(const size_t *sizes, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) waza_json_push(&array, json_integer((json_int_t)sizes[i]));
    return array;
}

static void release(void *value) {
    json_decref(value);
}

json_t *waza_json_keep(waza_arena *arena, json_t *value) {
    return value && waza_arena_defer(arena, release, value) ? value : NULL;
}

waza_status waza_json_read(const char *path, waza_arena *arena, json_t **object, waza_error *err) {
    char *text = NULL;
    size_t size = 0;
    WAZA_TRY(waza_file_read(path, (size_t)16 << 20, arena, &text, &size, err));
    json_error_t problem = {.text = "it is no object"};
    *object = waza_json_keep(
        arena, json_loads(text + (strncmp(text, "\ufeff", 3) == 0 ? 3 : 0), JSON_REJECT_DUPLICATES, &problem));
    if (json_is_object(*object)) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_INPUT, "%s, line %d: %s", path, problem.line,
                     *problem.text ? problem.text : "it is no object");
}

waza_status waza_json_finish(json_t *value, char **text, waza_error *err) {
    *text = value ? json_dumps(value, JSON_COMPACT) : NULL;
    json_decref(value);
    return *text ? WAZA_OK : waza_fail(err, WAZA_ERR_MEMORY, "out of memory, or a name that is not UTF-8 text");
}
