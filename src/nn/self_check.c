// A GPU's driver and libraries are the user's, so they are checked before they are trusted.
#include "base/random.h"
#include "nn/session.h"

enum { WIDTH = 16, SIDE = 12, FILTER = WIDTH * WIDTH * 9, IMAGE = 2 * SIDE * SIDE * WIDTH };
enum { WEIGHTS = IMAGE + FILTER + WIDTH * WIDTH + WIDTH };

typedef struct pass {
    waza_nn_graph graph;
    float *values, *gradients;
    size_t used;
    float numbers[WEIGHTS]; // the weights; afterwards, their gradients
} pass;

static waza_nn_value next_weight(pass *p, waza_nn_shape shape) {
    const size_t at = p->used;
    p->used += waza_nn_size(shape);
    return waza_nn_weight(&p->graph, NULL, shape, p->values + at, p->gradients + at);
}

// The pool comes first, and there is no ReLU, so that rounding cannot take another branch.
static waza_nn_value small_loss(pass *p) {
    waza_nn_value x = waza_nn_max_pool(next_weight(p, WAZA_NN_SHAPE(2, SIDE, SIDE, WIDTH)), 3, 2);
    x = waza_nn_conv(x, next_weight(p, WAZA_NN_SHAPE(WIDTH, WIDTH, 3, 3)), NULL, 1);
    x = waza_nn_norm(waza_nn_reshape(x, WAZA_NN_SHAPE(2, SIDE * SIDE / 4, WIDTH)), NULL, NULL);
    x = waza_nn_attention(x, x, x, NULL, 2, 0.1F);
    waza_nn_value weight = next_weight(p, WAZA_NN_SHAPE(WIDTH, WIDTH));
    x = waza_nn_dropout(waza_nn_linear(x, weight, next_weight(p, WAZA_NN_SHAPE(WIDTH))), 0.1F);
    return waza_nn_sum(waza_nn_multiply(x, x), WAZA_NN_SHAPE(1));
}

static waza_status find_gradients(pass *p, const char *backend, waza_error *err) {
    waza_nn_session session;
    waza_random random;
    waza_random_seed(&random, 0);
    for (size_t i = 0; i < WEIGHTS; i++) p->numbers[i] = (float)waza_random_uniform(&random, -1, 1);
    WAZA_TRY(waza_nn_open(&p->graph, backend, err));
    p->values = waza_nn_allocate(&p->graph, 2 * (size_t)WEIGHTS + WAZA_NN_SLACK);
    WAZA_TRY(waza_nn_wait(&p->graph, err));
    if (!p->values) return waza_out_of_memory(err);
    p->gradients = p->values + WEIGHTS;
    waza_nn_copy(&p->graph, p->values, p->numbers, WEIGHTS);
    waza_nn_differentiate(small_loss(p));
    WAZA_TRY(waza_nn_prepare(&p->graph, backend, &session, err));
    WAZA_TRY(waza_nn_run(&session, 0, err));
    waza_nn_copy(&p->graph, p->numbers, p->gradients, WEIGHTS);
    return waza_nn_wait(&p->graph, err);
}

waza_status waza_nn_self_check(const char *backend, bool rough, waza_error *err) {
    pass got = {.graph.rough = rough}, wanted = {0};
    waza_status status = find_gradients(&got, backend, err);
    if (status == WAZA_OK) status = find_gradients(&wanted, "reference", err);
    waza_arena_release(&got.graph.arena), waza_arena_release(&wanted.graph.arena);
    WAZA_TRY(status);
    double size = 0, difference = 0;
    for (size_t i = 0; i < WEIGHTS; i++)
        size += pow(wanted.numbers[i], 2), difference += pow(got.numbers[i] - wanted.numbers[i], 2);
    if (sqrt(difference / size) <= (rough ? 1e-2 : 1e-4)) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_SYSTEM,
                     "the %s back end differs from the processor by %.2g %% on a small network; check its driver and "
                     "libraries, or use the cpu back end",
                     backend, 100 * sqrt(difference / size));
}

waza_status waza_nn_open_checked(waza_nn_graph *graph, const char *backend, waza_error *err) {
    WAZA_TRY(waza_nn_open(graph, backend, err));
    return graph->device ? waza_nn_self_check(backend, graph->rough, err) : WAZA_OK;
}
