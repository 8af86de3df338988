// Seeded random numbers: SplitMix64, and Marsaglia and Tsang's ziggurat for normal ones.
#pragma once

#include <waza/base.h>

enum { WAZA_ZIGGURAT_LAYERS = 256 };

typedef struct waza_random {
    uint64_t state;
    double edge[WAZA_ZIGGURAT_LAYERS + 1];   // half-widths of the layers, widest first
    double height[WAZA_ZIGGURAT_LAYERS + 1]; // the bell curve at each edge
} waza_random;

WAZA_API void waza_random_seed(waza_random *random, uint64_t seed);
WAZA_API double waza_random_uniform(waza_random *random, double low, double high);
WAZA_API void waza_random_normals(waza_random *random, double *values, size_t count);
