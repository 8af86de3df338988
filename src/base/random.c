#include "base/random.h"

#include <math.h>

// Where the tail begins, and the area of each of the 256 layers.
static const double TAIL = 3.6541528853610088, LAYER_AREA = 0.00492867323399;

static inline uint64_t next_bits(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

// In (0, 1], so that its logarithm is finite.
static inline double next_unit(uint64_t *state) {
    return (double)((next_bits(state) >> 11) + 1) * 0x1p-53;
}

void waza_random_seed(waza_random *random, uint64_t seed) {
    random->state = next_bits(&seed);
    random->edge[1] = TAIL;
    random->height[1] = exp(-0.5 * TAIL * TAIL);
    random->edge[0] = LAYER_AREA / random->height[1];
    random->height[0] = 0;
    for (size_t i = 2; i < WAZA_ZIGGURAT_LAYERS; i++) {
        random->height[i] = random->height[i - 1] + LAYER_AREA / random->edge[i - 1];
        random->edge[i] = sqrt(-2 * log(random->height[i]));
    }
    random->edge[WAZA_ZIGGURAT_LAYERS] = 0;
    random->height[WAZA_ZIGGURAT_LAYERS] = 1;
}

double waza_random_uniform(waza_random *random, double low, double high) {
    return low + (high - low) * next_unit(&random->state);
}

static inline double next_normal(const waza_random *random, uint64_t *state) {
    for (;;) {
        const uint64_t bits = next_bits(state);
        const size_t layer = bits % WAZA_ZIGGURAT_LAYERS;
        const double x = (double)((int64_t)bits >> 11) * 0x1p-52 * random->edge[layer];
        if (__builtin_expect(fabs(x) < random->edge[layer + 1], 1)) return x;
        while (layer == 0) {
            const double beyond = -log(next_unit(state)) / TAIL;
            if (-2 * log(next_unit(state)) > beyond * beyond) return copysign(TAIL + beyond, x);
        }
        const double *height = &random->height[layer];
        if (height[0] + next_unit(state) * (height[1] - height[0]) < exp(-0.5 * x * x)) return x;
    }
}

void waza_random_normals(waza_random *random, double *values, size_t count) {
    uint64_t state = random->state; // a local, so that it stays in a register
    for (size_t i = 0; i < count; i++) values[i] = next_normal(random, &state);
    random->state = state;
}
