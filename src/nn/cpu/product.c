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
#include "nn/cpu/integer_loop.h"

// A block of `b`, CHUNK steps deep and BLOCK columns wide, stays in the second cache. A tile's rows of `a` stay in the
// first while they pass its panels.
enum { CHUNK = 512, BLOCK = 64, NARROW_CHUNK = 256 };

// Where a few rows meet one panel.
typedef struct tile {
    const float *a, *b;
    float *c;
    const float *row_scales, *column_scales;
    size_t columns;    // left in the block
    const char *ahead; // weights that are needed next, which are fetched from memory meanwhile
} tile;

// What the tiles of one block have in common.
typedef struct block {
    const product *of;
    size_t steps, b_panel, ahead_step;
    bool accumulate;
} block;

INLINE void store_tile(const block *k, const tile *t, size_t rows, floats sums[TILE_ROWS][2]) {
    const size_t c_row = k->of->c_row, columns = t->columns;
    const bool accumulate = k->accumulate;
    float *c = t->c;
    UNROLL
    for (size_t i = 0; i < rows; i++, c += c_row) {
        if (accumulate) sums[i][0] += load(c), sums[i][1] += load(c + LANES);
        if (__builtin_expect(columns >= PANEL, 1)) store(c, sums[i][0]), store(c + LANES, sums[i][1]);
        else memcpy(c, (floats[]){sums[i][0], sums[i][1]}, columns * sizeof *c);
    }
}

INLINE void float_tile(const block *k, const tile *t, size_t rows) {
    floats sums[TILE_ROWS][2] = {0};
    const float *a = t->a, *b = t->b;
    const char *ahead = t->ahead;
    const size_t a_row = k->of->a_row, a_step = k->of->a_step, b_step = k->of->b_step, ahead_step = k->ahead_step;
#pragma GCC unroll 2
    for (size_t step = k->steps; step > 0; step--, a += a_step, b += b_step, ahead += ahead_step) {
        const floats left = load(b), right = load(b + LANES);
        __builtin_prefetch(ahead, 0, 2);
        UNROLL
        for (size_t i = 0; i < rows; i++) sums[i][0] += a[i * a_row] * left, sums[i][1] += a[i * a_row] * right;
    }
    store_tile(k, t, rows, sums);
}

INLINE void integer_tile(const block *k, const tile *t, size_t rows) {
    floats sums[TILE_ROWS][2];
    sum_pair_products(rows, t->a, k->of->a_row, t->b, k->steps, t->ahead, k->ahead_step, sums);
    const floats left = load(t->column_scales), right = load(t->column_scales + LANES);
    floats scaled[TILE_ROWS][2];
    UNROLL
    for (size_t i = 0; i < rows; i++) {
        const float scale = t->row_scales[i * k->of->a_row];
        scaled[i][0] = sums[i][0] * (scale * left), scaled[i][1] = sums[i][1] * (scale * right);
    }
    store_tile(k, t, rows, scaled);
}

INLINE void run_rows(const block *k, tile t, size_t rows, bool integers) {
    for (size_t panels = parts_of(t.columns, PANEL); panels > 0; panels--) {
        if (integers) integer_tile(k, &t, rows);
        else float_tile(k, &t, rows);
        t.b += k->b_panel, t.c += PANEL, t.columns -= PANEL;
        t.column_scales += k->of->b_panel, t.ahead += k->of->b_panel * sizeof(float);
    }
}

// Rows are spread evenly over the tiles, because a tile of one or two leaves the multipliers waiting. Each number of
// rows gets code of its own, with its sums in registers.
INLINE void run_block(const block *k, tile t, bool integers) {
    const product *p = k->of;
    const size_t tiles = parts_of(p->rows, TILE_ROWS), fewest = p->rows / tiles, fuller = p->rows % tiles;
    for (size_t i = 0; i < tiles; i++) {
        const size_t rows = fewest + (i < fuller);
        switch (rows) {
        case 1: run_rows(k, t, 1, integers); break;
        case 2: run_rows(k, t, 2, integers); break;
        case 3: run_rows(k, t, 3, integers); break;
        case 4: run_rows(k, t, 4, integers); break;
        case 5: run_rows(k, t, 5, integers); break;
#ifdef __AVX512F__
        case 6: run_rows(k, t, 6, integers); break;
        case 7: run_rows(k, t, 7, integers); break;
#endif
        default: run_rows(k, t, TILE_ROWS, integers);
        }
        t.a += rows * p->a_row, t.row_scales += rows * p->a_row, t.c += rows * p->c_row;
        t.ahead += k->steps * k->ahead_step;
    }
}

__attribute__((noinline)) static void run_floats(const block *k, const tile *t) {
    run_block(k, *t, false);
}

__attribute__((noinline)) static void run_integers(const block *k, const tile *t) {
    run_block(k, *t, true);
}

// Bytes are widened once for all the rows.
static void run_bytes(block k, tile t) {
    _Alignas(64) int16_t wide[2 * NARROW_CHUNK * BLOCK];
    const size_t count = 2 * k.steps * PANEL;
    for (size_t panel = 0; panel * PANEL < t.columns; panel++) {
        const int8_t *bytes = (const int8_t *)(t.b + panel * k.b_panel);
#pragma omp simd
        for (size_t i = 0; i < count; i++) wide[panel * count + i] = (int16_t)bytes[i];
    }
    t.b = (const float *)wide, k.b_panel = count / 2;
    run_integers(&k, &t);
}

void multiply(const product *p) {
    const size_t depth = p->bits ? parts_of(p->depth, 2) : p->depth, most = p->bits == 8 ? NARROW_CHUNK : CHUNK;
    const size_t chunk = depth <= most ? depth : even_part(depth, most, 4), lead = p->bits ? PANEL : 0;
    const size_t step = p->bits ? PANEL * (size_t)p->bits / 16 : p->b_step;
    const size_t ahead_step =
        step > PANEL ? 0 : least(parts_of(step * sizeof(float), parts_of(p->rows, TILE_ROWS)), 64);
    for (size_t j = 0; j < p->columns; j += BLOCK)
        for (size_t done = 0; done < depth; done += chunk) {
            const size_t columns = least(BLOCK, p->columns - j);
            const float *panel = p->b + j / PANEL * p->b_panel, *b = panel + lead + done * step;
            const float *next = done + chunk < depth ? b + chunk * step : panel + parts_of(columns, PANEL) * p->b_panel;
            const block k = {p, least(chunk, depth - done), p->b_panel, ahead_step, p->accumulate || done > 0};
            const tile t = {p->a + done * p->a_step, b, p->c + j, p->a + scale_place(p->depth), panel, columns,
                            (const char *)next};
            if (p->bits == 8) run_bytes(k, t);
            else (p->bits ? run_integers : run_floats)(&k, &t);
        }
}
#endif

// The product on operands that stay in the cache.
double measure_peak(int threads, int bits) {
    enum { ROWS = 4 * TILE_ROWS, DEPTH = 512, REPEATS = 500, TRIES = 10 };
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
