/// Named arrays: observations, training batches and weights.
#ifndef WAZA_ARRAYS_H
#define WAZA_ARRAYS_H

#include "base.h"

typedef enum waza_element {
    WAZA_FLOAT32,
    WAZA_FLOAT64,
    WAZA_FLOAT16,
    WAZA_BFLOAT16,
    WAZA_UINT8,
    WAZA_BOOL,
    WAZA_INT64,
    WAZA_OTHER_ELEMENT, ///< In a file: a type that waza does not read.
} waza_element;

enum { WAZA_MAX_RANK = 6 };

/// Row-major, with no gaps.
typedef struct waza_array {
    const char *name;
    waza_element element;
    size_t rank;
    size_t shape[WAZA_MAX_RANK];
    const void *values;
} waza_array;

/// Read these from a file, or point one at your own: waza only borrows them.
typedef struct waza_arrays {
    size_t count;
    const waza_array *items;
} waza_arrays;

/// Maps a safetensors file. Release `*out` with waza_arrays_destroy(); it is NULL on failure.
WAZA_API waza_status waza_arrays_read(const char *path, waza_arrays **out, waza_error *err);
WAZA_API void waza_arrays_destroy(waza_arrays *arrays); ///< Only for what waza_arrays_read() gave. Accepts NULL.
/// NULL if there is none.
WAZA_API const waza_array *waza_arrays_find(const waza_arrays *arrays, const char *name);

#endif
