// All that differs between instruction sets. This folder is compiled once for each, with WAZA_ISA as its name.
#pragma once

#include "nn/backend.h"

#include <string.h>

#if defined(__AVX512F__)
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
