// Every back end against the reference, and the reference's gradients against finite differences.
#include "base/random.h"
#include "nn/session.h"
#include "support.h"

enum { MOST_WEIGHTS = 8 };
static const char *const BACKENDS[] = {"avx512", "avx2", "onednn", "cuda"};

// The same seed builds the same network on the same numbers.
typedef struct trial {
    waza_nn_graph graph;
    waza_nn_session session;
    waza_random random;
    size_t most;   // scales the sizes that are drawn
    bool constant; // filters are not trained, and have `bits`
    int bits;
    waza_nn_value weights[MOST_WEIGHTS], out;
    const float *slopes; // of the loss, by `out`
    size_t count;
} trial;

static size_t up_to(trial *t, size_t most) {
    return (size_t)ceil(waza_random_uniform(&t->random, 0, (double)most));
}

static float *numbers(trial *t, size_t count, double size) {
    float *values = WAZA_NEW(&t->graph.arena, float, count + WAZA_NN_SLACK);
    for (size_t i = 0; i < count; i++) values[i] = (float)waza_random_uniform(&t->random, -size, size);
    return values;
}

static waza_nn_value fixed(trial *t, waza_nn_shape shape) {
    return waza_nn_weight(&t->graph, NULL, shape, numbers(t, waza_nn_size(shape), 1), NULL);
}

static waza_nn_value trained(trial *t, waza_nn_shape shape) {
    const size_t size = waza_nn_size(shape);
    float *values = numbers(t, size, 1), *gradient = numbers(t, size, 0);
    if (t->graph.device) {
        const float *drawn = values;
        values = waza_nn_allocate(&t->graph, size), gradient = waza_nn_allocate(&t->graph, size);
        waza_nn_copy(&t->graph, values, drawn, size);
    }
    return t->weights[t->count++] = waza_nn_weight(&t->graph, NULL, shape, values, gradient);
}

static const float *gradient_of(trial *t, size_t index) {
    float *copy = WAZA_NEW(&t->graph.arena, float, t->weights[index]->size);
    waza_nn_copy(&t->graph, copy, t->weights[index]->gradient, t->weights[index]->size);
    return copy;
}

static waza_nn_value filter(trial *t, waza_nn_shape shape) {
    waza_nn_value weight = t->constant ? fixed(t, shape) : trained(t, shape);
    weight->bits = t->bits;
    return weight;
}

static waza_nn_value images(trial *t, size_t channels) {
    waza_nn_shape shape = WAZA_NN_SHAPE(up_to(t, 3), 0, 0, channels);
    shape.at[1] = up_to(t, t->most), shape.at[2] = up_to(t, t->most);
    return trained(t, shape);
}

static waza_nn_value convolve(trial *t, waza_nn_value x, size_t outputs, size_t size, size_t stride) {
    waza_nn_value weight = filter(t, WAZA_NN_SHAPE(outputs, x->shape.at[3], size, size));
    return waza_nn_conv(x, weight, up_to(t, 2) == 1 ? fixed(t, WAZA_NN_SHAPE(outputs)) : NULL, stride);
}

static waza_nn_value any_conv(trial *t) {
    waza_nn_value x = images(t, up_to(t, 3 * t->most));
    const size_t outputs = up_to(t, 3 * t->most), size = 2 * up_to(t, 4) - 1;
    return convolve(t, x, outputs, size, up_to(t, 3));
}

static waza_nn_value winograd_conv(trial *t) {
    waza_nn_value x = images(t, 16 * up_to(t, t->most / 3 + 1));
    return convolve(t, x, 16 * up_to(t, t->most / 3 + 1), 3, 1);
}

static waza_nn_value dense(trial *t, waza_nn_value x, size_t outputs) {
    waza_nn_value weight = filter(t, WAZA_NN_SHAPE(outputs, x->shape.at[1]));
    return waza_nn_linear(x, weight, trained(t, WAZA_NN_SHAPE(outputs)));
}

static waza_nn_value rows(trial *t, size_t most_columns) {
    const size_t count = up_to(t, 15 * t->most);
    return trained(t, WAZA_NN_SHAPE(count, up_to(t, most_columns)));
}

static waza_nn_value linear(trial *t) {
    waza_nn_value x = rows(t, 2 * t->most * t->most);
    return dense(t, x, up_to(t, 12 * t->most));
}

// These two are fused in every way, forwards and backwards.
static waza_nn_value feed_forward(trial *t) {
    waza_nn_value x = rows(t, 2 * t->most);
    waza_nn_value y = waza_nn_relu(waza_nn_dropout(dense(t, x, up_to(t, 2 * t->most)), 0.3F));
    return waza_nn_add(x, waza_nn_dropout(dense(t, y, x->shape.at[1]), 0.2F));
}

static waza_nn_value residual_block(trial *t) {
    const size_t channels = up_to(t, 2) == 1 ? 16 : 5, stride = up_to(t, 2);
    waza_nn_value x = waza_nn_relu(images(t, channels)), shortcut = convolve(t, x, channels, 1, stride);
    waza_nn_value y = waza_nn_relu(convolve(t, x, channels, 3, stride));
    y = convolve(t, y, channels, 3, 1);
    return waza_nn_relu(waza_nn_add(waza_nn_add(y, trained(t, WAZA_NN_SHAPE(channels))), shortcut));
}

static waza_nn_value pool(trial *t) {
    waza_nn_value x = images(t, up_to(t, 3 * t->most));
    x = waza_nn_max_pool(x, 3, up_to(t, 3));
    return waza_nn_relu(waza_nn_add(x, trained(t, WAZA_NN_SHAPE(x->shape.at[3]))));
}

static waza_nn_value norm(trial *t) {
    const size_t count = up_to(t, 15 * t->most);
    waza_nn_value x = trained(t, WAZA_NN_SHAPE(count, 3 + up_to(t, 8 * t->most))),
                  weight = trained(t, WAZA_NN_SHAPE(x->shape.at[1]));
    return waza_nn_norm(x, weight, trained(t, weight->shape));
}

static waza_nn_value attention(trial *t) {
    const size_t batch = up_to(t, 2), heads = up_to(t, 3), width = heads * up_to(t, 3 * t->most),
                 keys = 1 + up_to(t, 6 * t->most);
    waza_nn_value q = trained(t, WAZA_NN_SHAPE(batch, up_to(t, 6 * t->most), width)),
                  k = trained(t, WAZA_NN_SHAPE(batch, keys, width));
    waza_nn_value v = trained(t, k->shape), hidden = fixed(t, WAZA_NN_SHAPE(batch, keys));
    for (size_t i = 0; i < hidden->size; i++)
        ((float *)hidden->values)[i] = (float)(i % keys > 1 && hidden->values[i] > 0.5);
    if (up_to(t, 2) == 1) hidden = NULL;
    return waza_nn_attention(q, k, v, hidden, heads, up_to(t, 2) == 1 ? 0.25F : 0);
}

static waza_nn_value pointwise(trial *t) {
    waza_nn_value x = rows(t, 8 * t->most), y = trained(t, x->shape), twice = trained(t, x->shape);
    waza_nn_value a =
        waza_nn_multiply(waza_nn_map(waza_nn_affine(x, 4, 0.5F), WAZA_NN_GELU), waza_nn_map(y, WAZA_NN_EXP));
    a = waza_nn_add(waza_nn_dropout(waza_nn_add(a, twice), 0.5F), waza_nn_map(x, WAZA_NN_ABS));
    return waza_nn_add(waza_nn_add(a, twice), waza_nn_sum(waza_nn_affine(y, 0.1F, 0), WAZA_NN_SHAPE(y->shape.at[1])));
}

static waza_nn_value pieces(trial *t) {
    waza_nn_value x = images(t, 3), y = trained(t, x->shape), z = trained(t, x->shape);
    const size_t axis = up_to(t, 4) - 1, start = up_to(t, x->shape.at[axis]) - 1;
    x = waza_nn_join(x, waza_nn_add(y, z), axis); // so that two weights have one slope
    x = waza_nn_slice(x, axis, start, up_to(t, x->shape.at[axis] - start));
    return waza_nn_reshape(x, WAZA_NN_SHAPE(x->size));
}

typedef waza_nn_value network(trial *t);

static bool is_available(const char *backend, waza_error *err) {
    waza_nn_graph graph = {0};
    const waza_status status = waza_nn_open(&graph, backend, err);
    waza_arena_release(&graph.arena);
    return status == WAZA_OK;
}

static void run(trial *t, network *build, uint64_t seed, const char *backend) {
    ASSERT_OK(waza_nn_open(&t->graph, backend, NULL));
    waza_random_seed(&t->random, seed);
    t->out = build(t);
    t->out->kept = true;
    waza_nn_value slopes = fixed(t, t->out->shape);
    t->slopes = slopes->values;
    if (!t->constant) waza_nn_differentiate(waza_nn_sum(waza_nn_multiply(t->out, slopes), WAZA_NN_SHAPE(1)));
    waza_error err;
    // Twice, because nothing may be left over from the run before.
    if (waza_nn_prepare(&t->graph, backend, &t->session, &err) != WAZA_OK ||
        waza_nn_run(&t->session, 1, &err) != WAZA_OK || waza_nn_run(&t->session, 0, &err) != WAZA_OK)
        fail_msg("%s, seed %d: %s", backend, (int)seed, err.message);
}

static void assert_close(const float *got, const float *wanted, size_t count, double tolerance, const char *backend,
                         uint64_t seed) {
    double size = 1e-3;
    for (size_t i = 0; i < count; i++) size = fmax(size, fabsf(wanted[i]));
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(got[i] - wanted[i]) <= tolerance * size))
            fail_msg("%s, seed %d: element %zu of %zu is %g, not %g", backend, (int)seed, i, count, got[i], wanted[i]);
}

static void compare(network *build, trial settings, double tolerance) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        settings.most = seed % 3 ? 9 : 26;
        waza_set_threads((int)(1 + seed % 5));
        trial wanted = settings;
        run(&wanted, build, seed, "reference");
        for (size_t b = 0; b < WAZA_COUNT(BACKENDS); b++) {
            trial got = settings;
            if (!is_available(BACKENDS[b], NULL)) continue;
            run(&got, build, seed, BACKENDS[b]);
            assert_close(got.out->data, wanted.out->data, got.out->size, tolerance, BACKENDS[b], seed);
            for (size_t i = 0; i < got.count; i++)
                assert_close(gradient_of(&got, i), wanted.weights[i]->gradient, got.weights[i]->size, tolerance,
                             BACKENDS[b], seed);
            waza_arena_release(&got.graph.arena);
        }
        waza_arena_release(&wanted.graph.arena);
    }
}

static double loss_at(const trial *t, waza_nn_value weight, size_t index, float value) {
    ((float *)weight->values)[index] = value;
    ASSERT_OK(waza_nn_run(&t->session, 0, NULL));
    double loss = 0;
    for (size_t i = 0; i < t->out->size; i++) loss += (double)t->slopes[i] * t->out->data[i];
    return loss;
}

// At a kink the two sides differ, and the gradient must lie between them.
static void check_differences(network *build, uint64_t seed) {
    const float step = 0x1p-8F;
    trial t = {.most = 3};
    run(&t, build, seed, "reference");
    for (size_t i = 0; i < 6 * t.count; i++) {
        waza_nn_value weight = t.weights[i % t.count];
        const size_t index = up_to(&t, weight->size) - 1;
        const float value = weight->values[index];
        const double above = loss_at(&t, weight, index, value + step), below = loss_at(&t, weight, index, value - step);
        const double here = loss_at(&t, weight, index, value), left = (here - below) / step,
                     right = (above - here) / step;
        ASSERT_NEAR(weight->gradient[index], (left + right) / 2, fabs(left - right) + 2e-3 * (1 + fabs(left)));
    }
    waza_arena_release(&t.graph.arena);
}

static void agrees(void **state) {
    network *build = *(network **)*state;
    compare(build, (trial){0}, 2e-5);
    for (uint64_t seed = 0; seed < 6; seed++) check_differences(build, seed);
}

static void packed_and_integer_filters_agree(void **state) {
    (void)state;
    network *const networks[] = {any_conv, winograd_conv, linear};
    for (size_t i = 0; i < WAZA_COUNT(networks); i++) {
        compare(networks[i], (trial){.constant = true}, 2e-5);
        compare(networks[i], (trial){.constant = true, .bits = 16}, 3e-3);
        compare(networks[i], (trial){.constant = true, .bits = 8}, 1e-2);
    }
}

// A long row of equal numbers against a column of equal numbers is the largest sum that there can be.
static waza_nn_value worst_integer_case(trial *t) {
    waza_nn_value x = trained(t, WAZA_NN_SHAPE(3, 9001)), weight = filter(t, WAZA_NN_SHAPE(2, 9001));
    for (size_t i = 0; i < x->size; i++) ((float *)x->values)[i] = i < 9001 ? 1e6F : i == 9001 ? -1e9F : 0;
    for (size_t i = 0; i < weight->size; i++) ((float *)weight->values)[i] = i < 9001 ? 3 : -3;
    return waza_nn_linear(x, weight, fixed(t, WAZA_NN_SHAPE(2)));
}

static void integer_sums_never_overflow(void **state) {
    (void)state;
    compare(worst_integer_case, (trial){.constant = true, .bits = 16}, 3e-3);
    compare(worst_integer_case, (trial){.constant = true, .bits = 8}, 3e-3);
}

static void dropout_drops_its_share_independently(void **state) {
    (void)state;
    enum { COUNT = 1000000 };
    double dropped = 0, with_next = 0, with_other_key = 0;
    for (size_t i = 0; i < COUNT; i++) {
        const bool gone = waza_nn_mask(i, 12345, 0.1F) == 0;
        dropped += gone, with_next += gone && waza_nn_mask(i + 1, 12345, 0.1F) == 0;
        with_other_key += gone && waza_nn_mask(i, 987654321, 0.1F) == 0;
    }
    ASSERT_NEAR(dropped / COUNT, 0.1, 0.0015);
    ASSERT_NEAR(with_next / COUNT, 0.01, 0.0005);
    ASSERT_NEAR(with_other_key / COUNT, 0.01, 0.0005);
}

static void a_malformed_graph_is_refused(void **state) {
    (void)state;
    trial t = {0};
    waza_error err;
    waza_random_seed(&t.random, 0);
    waza_nn_add(fixed(&t, WAZA_NN_SHAPE(4, 5)), fixed(&t, WAZA_NN_SHAPE(3)))->kept = true;
    assert_int_equal(waza_nn_prepare(&t.graph, "cpu", &t.session, &err), WAZA_ERR_ARGUMENT);
    assert_non_null(strstr(err.message, "does not repeat"));
    waza_arena_release(&t.graph.arena);
}

static void every_back_end_passes_its_self_check(void **state) {
    (void)state;
    assert_true(is_available("onednn", NULL));
    for (size_t b = 0; b < WAZA_COUNT(BACKENDS); b++) {
        waza_error err;
        if (!is_available(BACKENDS[b], &err)) print_message("%s is skipped: %s\n", BACKENDS[b], err.message);
        else if (waza_nn_self_check(BACKENDS[b], false, &err) != WAZA_OK ||
                 waza_nn_self_check(BACKENDS[b], true, &err) != WAZA_OK)
            fail_msg("%s", err.message);
    }
}

#define AGREES(build)                                                                                                  \
    {                                                                                                                  \
        #build, agrees, NULL, NULL, (void *)(network *[]) {                                                            \
            build                                                                                                      \
        }                                                                                                              \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        AGREES(any_conv),
        AGREES(winograd_conv),
        AGREES(linear),
        AGREES(feed_forward),
        AGREES(residual_block),
        AGREES(pool),
        AGREES(norm),
        AGREES(attention),
        AGREES(pointwise),
        AGREES(pieces),
        cmocka_unit_test(every_back_end_passes_its_self_check),
        cmocka_unit_test(packed_and_integer_filters_agree),
        cmocka_unit_test(integer_sums_never_overflow),
        cmocka_unit_test(dropout_drops_its_share_independently),
        cmocka_unit_test(a_malformed_graph_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
