// Reading arrays of any element type.
#pragma once

#include "base/error.h"

#include <waza/arrays.h>

// SIZE_MAX if that overflows.
size_t waza_array_count(const waza_array *array);
// 0 for a type that is not read.
size_t waza_element_size(waza_element element);
// Converts `count` elements from `first`, which need not be aligned.
void waza_array_floats(const waza_array *array, size_t first, size_t count, float *out);
bool waza_array_has_shape(const waza_array *array, size_t rank, const size_t *shape);

typedef struct waza_shape_text {
    char text[WAZA_MAX_RANK * 22 + 3];
} waza_shape_text;
// "[3, 480, 640]"
waza_shape_text waza_shape_as_text(size_t rank, const size_t *shape);
