#include "base/array.h"

#include "base/linalg.h"

#include <stdio.h>
#include <string.h>

const waza_array *waza_arrays_find(const waza_arrays *arrays, const char *name) {
    for (size_t i = 0; name && i < arrays->count; i++)
        if (strcmp(arrays->items[i].name, name) == 0) return &arrays->items[i];
    return NULL;
}

size_t waza_array_count(const waza_array *array) {
    size_t count = 1;
    for (size_t i = 0; i < array->rank; i++)
        if (__builtin_mul_overflow(count, array->shape[i], &count)) return SIZE_MAX;
    return count;
}

size_t waza_element_size(waza_element element) {
    static const size_t SIZES[WAZA_OTHER_ELEMENT] = {4, 8, 2, 2, 1, 1, 8};
    return (unsigned)element < WAZA_OTHER_ELEMENT ? SIZES[element] : 0;
}

#define CONVERT(type)                                                                                                  \
    for (size_t i = 0; i < count; i++) {                                                                               \
        type value;                                                                                                    \
        memcpy(&value, bytes + i * sizeof value, sizeof value);                                                        \
        out[i] = (float)value;                                                                                         \
    }

WAZA_VECTORISED void waza_array_floats(const waza_array *array, size_t first, size_t count, float *out) {
    const char *bytes = (const char *)array->values + first * waza_element_size(array->element);
    switch (array->element) {
    case WAZA_FLOAT32: memcpy(out, bytes, count * sizeof *out); break;
    case WAZA_FLOAT64: CONVERT(double) break;
    case WAZA_FLOAT16: CONVERT(_Float16) break;
    case WAZA_INT64: CONVERT(int64_t) break;
    case WAZA_BFLOAT16: // the upper half of a float32
        memset(out, 0, count * sizeof *out);
        for (size_t i = 0; i < count; i++) memcpy((char *)(out + i) + 2, bytes + 2 * i, 2);
        break;
    default: CONVERT(uint8_t)
    }
}

bool waza_array_has_shape(const waza_array *array, size_t rank, const size_t *shape) {
    return array->rank == rank && memcmp(array->shape, shape, rank * sizeof *shape) == 0;
}

waza_shape_text waza_shape_as_text(size_t rank, const size_t *shape) {
    waza_shape_text result = {"["};
    size_t length = 1;
    for (size_t i = 0; i < rank && i < WAZA_MAX_RANK; i++)
        length += (size_t)snprintf(result.text + length, sizeof result.text - length, i ? ", %zu" : "%zu", shape[i]);
    result.text[length] = ']';
    return result;
}
