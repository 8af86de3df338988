// All that differs between instruction sets. This folder is compiled once for each, with WAZA_ISA as its name.
#pragma once

#include "nn/backend.h"

#include <string.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#ifdef __AVX512F__
enum { LANES = 16, TILE_ROWS = 8, PANEL = 32 };
#elif defined(__AVX2__)
enum { LANES = 8, TILE_ROWS = 6, PANEL = 16 };
#else
#define WAZA_USES_ONEDNN
enum { LANES = 4, TILE_ROWS = 6, PANEL = 64 };
#endif

#define WAZA_QUOTED(word) #word
#define WAZA_TEXT_OF(word) WAZA_QUOTED(word)
// Follows a declaration, and keeps its copies apart.
#define PER_ISA(name) __asm__("waza_nn_" #name "_" WAZA_TEXT_OF(WAZA_ISA))
#define INLINE __attribute__((always_inline)) static inline
#define UNROLL _Pragma("GCC unroll 16")

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef floats loose_floats __attribute__((aligned(4), may_alias));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));

INLINE floats load(const float *at) {
    return *(const loose_floats *)at;
}

INLINE void store(float *at, floats value) {
    *(loose_floats *)at = value;
}

// Stores only the first `count`, if that is fewer than all.
INLINE void store_some(float *at, floats value, size_t count) {
    if (__builtin_expect(count >= LANES, 1)) store(at, value);
    else memcpy(at, (floats[]){value}, count * sizeof *at);
}

INLINE float sum_of_lanes(floats x) {
#ifdef __AVX512F__
    return _mm512_reduce_add_ps(x);
#elif defined(__AVX2__)
    const __m128 four = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1), two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
#else
    return (x[0] + x[2]) + (x[1] + x[3]);
#endif
}

// Both, rounded to 16-bit integers, end to end.
INLINE floats to_shorts(floats first, floats second) {
#ifdef __AVX512F__
    const __m512i packed = _mm512_packs_epi32(_mm512_cvtps_epi32(first), _mm512_cvtps_epi32(second));
    return (floats)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed);
#elif defined(__AVX2__)
    return (floats)_mm256_permute4x64_epi64(_mm256_packs_epi32(_mm256_cvtps_epi32(first), _mm256_cvtps_epi32(second)),
                                            0xd8);
#else
    (void)second;
    return first; // never used: this back end has no integer product
#endif
}

// In whole vectors, so it may read and write past `count`.
INLINE void copy_roughly(float *to, const float *from, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        floats value = load(from + i);
        __asm__("" : "+r"(i)); // or the compiler calls memcpy, which costs more than these short runs
        store(to + i, value);
    }
}

static inline size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t parts_of(size_t total, size_t part) {
    return (total + part - 1) / part;
}

// The size of equal parts that are at most about `most`, in multiples of `unit`.
static inline size_t even_part(size_t total, size_t most, size_t unit) {
    return parts_of(parts_of(total, parts_of(total, most)), unit) * unit;
}

// A distance between rows that is an odd number of cache lines, so that a column does not crowd one set of the cache.
static inline size_t padded(size_t length) {
    return (parts_of(length, 16) | 1) * 16;
}
