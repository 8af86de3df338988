// From the caller's arrays to the network's inputs.
#include "base/array.h"
#include "base/linalg.h"
#include "policy/feature.h"

#include <math.h>
#include <omp.h>

// Resizing an image can take it a little outside 0 to 1.
static const float IMAGE_SLACK = 0.25F;

static bool ends_in(const waza_array *array, size_t rank, const size_t *shape) {
    for (size_t i = 0; i < rank; i++)
        if (array->rank < rank || array->shape[array->rank - rank + i] != shape[i]) return false;
    return true;
}

static bool has_channels_first(const waza_feature *f, const waza_array *array) {
    return ends_in(array, 3, (const size_t[]){3, f->height, f->width});
}

waza_status waza_find_feature(const waza_feature *f, const waza_arrays *arrays, size_t rows, size_t *batch,
                              const waza_array **found, waza_error *err) {
    const waza_array *array = *found =
        waza_arrays_find(arrays, waza_arrays_find(arrays, f->alias) ? f->alias : f->name);
    if (!array) return waza_fail(err, WAZA_ERR_INPUT, "%s is missing", f->name);
    if (!waza_element_size(array->element) || array->rank > WAZA_MAX_RANK || (f->height && array->element > WAZA_UINT8))
        return waza_fail(err, WAZA_ERR_INPUT, "%s must hold floats%s", f->name, f->height ? " or bytes" : "");
    const size_t *shape = f->height  ? (const size_t[]){3, f->height, f->width}
                          : rows > 1 ? (const size_t[]){rows, f->size}
                                     : &f->size;
    const size_t rank = f->height ? 3 : rows > 1 ? 2 : 1, item = f->size * (f->height ? f->height * f->width : rows);
    const bool fits =
        ends_in(array, rank, shape) || (f->height && ends_in(array, 3, (const size_t[]){f->height, f->width, 3}));
    const size_t items = array->rank > rank ? array->shape[0] : 1;
    if (!fits || waza_array_count(array) != items * item)
        return waza_fail(err, WAZA_ERR_INPUT, "%s is %s, but the policy takes %s", f->name,
                         waza_shape_as_text(array->rank, array->shape).text, waza_shape_as_text(rank, shape).text);
    if (items == 0 || (*batch && items != *batch))
        return waza_fail(err, WAZA_ERR_INPUT, "%s is a batch of %zu, not of %zu", f->name, items, *batch ? *batch : 1);
    *batch = items;
    return WAZA_OK;
}

// (x − shift)·factor + term
typedef struct scaling {
    float shift, factor, term;
} scaling;

static scaling scaling_of(const waza_features *features, const waza_feature *f, size_t index) {
    if (f->normalisation == WAZA_IDENTITY) return (scaling){0, 1, 0};
    const double first = f->statistics[0][index], second = f->statistics[1][index];
    if (f->normalisation == WAZA_MEAN_STD) return (scaling){(float)first, (float)(1 / (second + features->epsilon)), 0};
    return (scaling){(float)first, (float)(2 / (second > first ? second - first : features->epsilon)), -1};
}

enum { RUN = 512, BANDS = 8, PARALLEL_PIXELS = 50000 };

// Up to RUN pixels, with their channels `across` apart and themselves `along` apart. False if one is out of range.
__attribute__((always_inline)) static inline bool
scale_pixels(const float *raw, size_t across, size_t along, size_t count, float unit, const scaling s[3], float *out) {
    int sound = 1;
#pragma omp simd reduction(& : sound)
    for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 3
        for (size_t c = 0; c < 3; c++) {
            const float x = raw[c * across + i * along] / unit;
            sound &= fabsf(x - 0.5F) <= 0.5F + IMAGE_SLACK;
            out[3 * i + c] = (x - s[c].shift) * s[c].factor + s[c].term;
        }
    }
    return sound;
}

WAZA_VECTORISED static bool scale_image(const waza_feature *f, const waza_array *array, size_t item, size_t first,
                                        size_t end, const scaling given[3], float *out) {
    const size_t pixels = f->height * f->width;
    const scaling s[3] = {given[0], given[1], given[2]};
    const float unit = array->element == WAZA_UINT8 ? 255 : 1;
    const bool planar = has_channels_first(f, array);
    float raw[3 * RUN];
    bool sound = true;
    for (size_t at = first; sound && at < end; at += RUN) {
        const size_t count = end - at < RUN ? end - at : RUN;
        for (size_t c = 0; planar && c < 3; c++)
            waza_array_floats(array, (3 * item + c) * pixels + at, count, raw + c * RUN);
        if (!planar) waza_array_floats(array, 3 * (item * pixels + at), 3 * count, raw);
        sound = planar ? scale_pixels(raw, RUN, 1, count, unit, s, out + 3 * at)
                       : scale_pixels(raw, 1, 3, count, unit, s, out + 3 * at);
    }
    return sound;
}

static bool scale_images(const waza_feature *f, const waza_array *array, size_t first, size_t count, const scaling s[3],
                         float *out) {
    const size_t pixels = f->height * f->width;
    bool sound = true;
    // Not an `if` clause: OpenMP allocates for every region that has one thread.
    if (count * pixels < PARALLEL_PIXELS || omp_get_max_threads() == 1) {
        for (size_t i = 0; sound && i < count; i++)
            sound = scale_image(f, array, first + i, 0, pixels, s, out + i * 3 * pixels);
        return sound;
    }
#pragma omp parallel for reduction(&& : sound)
    for (size_t i = 0; i < count * BANDS; i++)
        sound = sound && scale_image(f, array, first + i / BANDS, pixels * (i % BANDS) / BANDS,
                                     pixels * (i % BANDS + 1) / BANDS, s, out + i / BANDS * 3 * pixels);
    return sound;
}

waza_status waza_normalise(const waza_features *features, const waza_feature *f, const waza_array *array, size_t first,
                           size_t count, float *out, waza_error *err) {
    if (f->kind == WAZA_FEATURE_CAMERA) {
        const scaling s[3] = {scaling_of(features, f, 0), scaling_of(features, f, 1), scaling_of(features, f, 2)};
        const bool sound = scale_images(f, array, first, count, s, out);
        return sound ? WAZA_OK
                     : waza_fail(err, WAZA_ERR_INPUT, "%s holds a NaN, or floats that are not from 0 to 1", f->name);
    }
    waza_array_floats(array, first * f->size, count * f->size, out);
    for (size_t i = 0; i < count * f->size; i++) {
        const scaling s = scaling_of(features, f, i % f->size);
        if (!isfinite(out[i]))
            return waza_fail(err, WAZA_ERR_INPUT, "%s[%zu] is %g, not a finite number", f->name, i % f->size, out[i]);
        out[i] = (out[i] - s.shift) * s.factor + s.term;
    }
    return WAZA_OK;
}
