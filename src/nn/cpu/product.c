#include "nn/cpu/product.h"

#include <omp.h>

#ifdef WAZA_USES_ONEDNN
#include "nn/onednn.h"

void multiply(const product *p) {
    for (size_t j = 0; j < p->columns; j += PANEL)
        waza_nn_onednn_product(p->rows, least(PANEL, p->columns - j), p->depth, p->a, p->a_row, p->a_step,
                               p->b + j / PANEL * p->b_panel, p->b_step, p->c + j, p->c_row, p->accumulate);
}
#else
#include <immintrin.h>

// Steps of depth at a time, so that a panel's share stays in the first cache while the rows pass it.
enum { CHUNK = 4096 / PANEL };

INLINE ints add_pair_products(ints sum, ints a, ints b) {
#ifdef __AVX512VNNI__
    return (ints)_mm512_dpwssd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
#else
    return sum + (ints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#endif
}

typedef struct tile {
    const float *a, *b;
    float *c;
    size_t steps, columns;
    size_t b_step;
    const float *row_scales, *column_scales;
    bool accumulate;
    const char *ahead; // weights that are needed next, which are fetched from memory meanwhile
    size_t ahead_step;
} tile;

INLINE void store_tile(const product *p, const tile *t, size_t rows, floats sums[TILE_ROWS][2]) {
    UNROLL
    for (size_t i = 0; i < rows; i++) {
        UNROLL
        for (size_t j = 0; j < 2; j++) {
            float *c = t->c + i * p->c_row + j * LANES;
            if (t->columns > j * LANES)
                store_some(c, t->accumulate ? sums[i][j] + load(c) : sums[i][j], t->columns - j * LANES);
        }
    }
}

INLINE void float_tile(const product *p, const tile *t, size_t rows) {
    floats sums[TILE_ROWS][2] = {0};
    const float *a = t->a, *b = t->b;
    const char *ahead = t->ahead;
    const size_t a_row = p->a_row, a_step = p->a_step, b_step = t->b_step, ahead_step = t->ahead_step;
#pragma GCC unroll 2
    for (size_t k = t->steps; k > 0; k--, a += a_step, b += b_step, ahead += ahead_step) {
        const floats left = load(b), right = load(b + LANES);
        __builtin_prefetch(ahead, 0, 2);
        UNROLL
        for (size_t i = 0; i < rows; i++) sums[i][0] += a[i * a_row] * left, sums[i][1] += a[i * a_row] * right;
    }
    store_tile(p, t, rows, sums);
}

INLINE void integer_tile(const product *p, const tile *t, size_t rows) {
    ints sums[TILE_ROWS][2] = {0};
    const float *a = t->a, *b = t->b;
    const char *ahead = t->ahead;
    const size_t a_row = p->a_row, ahead_step = t->ahead_step;
    for (size_t k = t->steps; k > 0; k--, a++, b += PANEL, ahead += ahead_step) {
        const ints left = (ints)load(b), right = (ints)load(b + LANES);
        __builtin_prefetch(ahead, 0, 2);
        UNROLL
        for (size_t i = 0; i < rows; i++) {
            int32_t pair;
            memcpy(&pair, a + i * a_row, sizeof pair);
            sums[i][0] = add_pair_products(sums[i][0], pair + (ints){0}, left);
            sums[i][1] = add_pair_products(sums[i][1], pair + (ints){0}, right);
            __asm__("" : "+v"(sums[i][0]), "+v"(sums[i][1])); // keeps the compiler from spilling them
        }
    }
    floats scaled[TILE_ROWS][2];
    UNROLL
    for (size_t i = 0; i < rows; i++) {
        UNROLL
        for (size_t j = 0; j < 2; j++)
            scaled[i][j] = __builtin_convertvector(sums[i][j], floats) *
                           (t->row_scales[i * a_row] * load(t->column_scales + j * LANES));
    }
    store_tile(p, t, rows, scaled);
}

// Each number of rows gets code of its own, with its sums in registers.
static void run_tile(const product *p, const tile *t, size_t rows) {
    UNROLL
    for (size_t count = 1; count <= TILE_ROWS; count++) {
        if (rows == count && p->bits) integer_tile(p, t, count);
        if (rows == count && !p->bits) float_tile(p, t, count);
    }
}

static const float *widen(const float *bytes, size_t steps, int16_t *wide) {
    const int8_t *narrow = (const int8_t *)bytes;
#pragma omp simd
    for (size_t i = 0; i < 2 * steps * PANEL; i++) wide[i] = (int16_t)narrow[i];
    return (const float *)wide;
}

// Rows are spread evenly over the tiles, because a tile of one or two leaves the multipliers waiting.
static void run_panel(const product *p, tile t, size_t tiles) {
    const size_t fewest = p->rows / tiles, fuller = p->rows % tiles;
    for (size_t i = 0; i < tiles; i++) {
        const size_t rows = fewest + (i < fuller);
        run_tile(p, &t, rows);
        t.a += rows * p->a_row, t.row_scales += rows * p->a_row, t.c += rows * p->c_row;
        t.ahead += t.steps * t.ahead_step;
    }
}

void multiply(const product *p) {
    _Alignas(64) int16_t wide[2 * CHUNK * PANEL];
    const size_t depth = p->bits ? parts_of(p->depth, 2) : p->depth, chunk = even_part(depth, CHUNK, 1);
    const size_t step = p->bits ? PANEL * (size_t)p->bits / 16 : p->b_step, lead = p->bits ? PANEL : 0;
    const size_t tiles = parts_of(p->rows, TILE_ROWS), panels = parts_of(p->columns, PANEL);
    const size_t ahead_step = step > PANEL ? 0 : least(parts_of(step * sizeof(float), tiles), 64);
    for (size_t k = 0; k < depth; k += chunk)
        for (size_t j = 0; j < panels; j++) {
            const float *panel = p->b + j * p->b_panel, *b = panel + lead + k * step;
            const float *next = j + 1 < panels      ? b + p->b_panel
                                : k + chunk < depth ? p->b + lead + (k + chunk) * step
                                                    : panel + p->b_panel;
            const size_t steps = least(chunk, depth - k);
            run_panel(p,
                      (tile){p->a + (p->bits > 0) + k * p->a_step, p->bits == 8 ? widen(b, steps, wide) : b,
                             p->c + j * PANEL, steps, p->columns - j * PANEL, step, p->a, panel, p->accumulate || k > 0,
                             (const char *)next, ahead_step},
                      tiles);
        }
}
#endif

// The product on operands that fit the first cache.
double measure_peak(int threads, int bits) {
    enum { ROWS = 2 * TILE_ROWS, DEPTH = 4096 / PANEL, REPEATS = 2000, TRIES = 10 };
    const size_t depth = bits ? 2 * DEPTH : DEPTH;
    double best = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        double speed = 0;
#pragma omp parallel num_threads(threads) reduction(+ : speed)
        {
            _Alignas(64) float a[ROWS * (DEPTH + 16)] = {0}, b[(DEPTH + 1) * PANEL] = {0}, c[ROWS * PANEL];
            const product p = {ROWS, PANEL, depth, a, DEPTH + 16, 1, b, 0, PANEL, c, PANEL, false, bits ? 16 : 0};
#pragma omp barrier
            const double start = omp_get_wtime();
            for (int i = 0; i < REPEATS; i++) multiply(&p);
            speed += 2.0 * ROWS * PANEL * REPEATS * (double)depth / (omp_get_wtime() - start);
        }
        if (speed > best) best = speed;
    }
    return best;
}
