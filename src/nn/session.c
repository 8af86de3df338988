#include "nn/session.h"

#include "base/digest.h"
#include "base/json.h"
#include "base/pages.h"
#include "nn/plan.h"

#include <math.h>
#include <omp.h>

typedef struct waza_nn_step {
    waza_nn_task task;
    waza_nn_kernel kernel;
    bool packs_once;                 // its weights are constant, and it is run many times
    const struct waza_nn_step *twin; // an earlier step whose packed weights it shares
} step;

static bool is_packed_input(const step *s, size_t input) {
    return s->packs_once && (input == 1 || input == 2);
}

static step describe(const waza_nn_session *session, const waza_nn_node *node) {
    const waza_nn_backend *backend =
        session->graph->backend->kernels[node->op].run ? session->graph->backend : &waza_nn_reference;
    step s = {.task = {.node = node, .threads = session->threads}, .kernel = backend->kernels[node->op]};
    s.packs_once = s.kernel.pack && !node->constant && node->in[1]->constant;
    if (s.packs_once && node->op == WAZA_NN_CONV && backend->has_integers) s.task.bits = node->in[1]->bits;
    if (s.kernel.needs) s.task.needs = s.kernel.needs(&s.task);
    s.task.needs.packed = waza_nn_rounded(s.task.needs.packed),
    s.task.needs.shared = waza_nn_rounded(s.task.needs.shared);
    s.task.needs.own = waza_nn_rounded(s.task.needs.own);
    for (const step *other = session->steps; s.packs_once && !s.twin && other < session->steps + session->step_count;
         other++)
        if (other->packs_once && other->task.node->op == node->op && other->task.node->in[1] == node->in[1] &&
            other->task.node->in[2] == node->in[2] && other->task.needs.packed == s.task.needs.packed)
            s.twin = other;
    return s;
}

// Hands out the lasting part of the memory. With no `start` it only counts.
typedef struct shelf {
    float *start;
    size_t used;
} shelf;

static float *take(shelf *from, size_t floats) {
    from->used += waza_nn_rounded(floats);
    return from->start ? from->start + from->used - waza_nn_rounded(floats) : NULL;
}

// A constant weight that is read as it is gets a copy, so that the session outlives what it was built from.
static void shelve(const waza_nn_session *session, waza_nn_graph *graph, shelf *lasting) {
    for (waza_nn_value node = graph->first; node; node = node->next) {
        if (!node->live || !node->constant || node->uses == 0) continue;
        node->data = take(lasting, node->size);
        if (node->data && node->values) waza_nn_copy(graph, node->data, node->values, node->size);
    }
    for (step *s = session->steps; s < session->steps + session->step_count; s++)
        if (s->packs_once) s->task.packed = s->twin ? s->twin->task.packed : take(lasting, s->task.needs.packed);
}

static waza_status list_steps(waza_nn_session *session, waza_nn_graph *graph, size_t *scratch, waza_error *err) {
    size_t count = 0;
    for (waza_nn_value node = graph->first; node; node = node->next) count += node->live;
    session->steps = WAZA_NEW(&graph->arena, step, count);
    if (graph->arena.failed) return waza_out_of_memory(err);
    for (waza_nn_value node = graph->first; node; node = node->next) {
        if (!node->live || node->op == WAZA_NN_INPUT || node->op == WAZA_NN_WEIGHT) continue;
        const step s = describe(session, node);
        session->steps[session->step_count++] = s;
        for (size_t i = 0; !graph->device && i < WAZA_NN_INPUTS; i++) { // a GPU packs from its own copy
            const bool only_packed = is_packed_input(&s, i) || (s.kernel.pack && node->constant && i == 1);
            if (only_packed && node->in[i] && node->in[i]->op == WAZA_NN_WEIGHT) node->in[i]->uses--;
        }
        const waza_nn_needs *needs = &s.task.needs;
        const size_t floats =
            (s.packs_once ? 0 : needs->packed) + needs->shared + needs->own * (size_t)session->threads;
        if (floats > *scratch) *scratch = floats;
    }
    return WAZA_OK;
}

static void connect(const waza_nn_session *session, step *s, float *scratch) {
    waza_nn_task *task = &s->task;
    task->keys = session->device_keys;
    for (size_t i = 0; i < WAZA_NN_INPUTS; i++)
        if (task->node->in[i])
            task->in[i] = task->node->in[i]->data ? task->node->in[i]->data : task->node->in[i]->values;
    task->out = task->node->data;
    if (!s->packs_once) task->packed = scratch;
    task->shared = scratch + (s->packs_once ? 0 : task->needs.packed);
    task->own = task->shared + task->needs.shared;
}

static uint32_t key_of(uint32_t salt, uint64_t seed) {
    return (uint32_t)waza_digest(&salt, sizeof salt, seed);
}

static void run_step(step *s, uint64_t seed) {
    const waza_nn_settings *settings = &s->task.node->settings;
    if (settings->dropout > 0) s->task.key = key_of(settings->salt, seed);
    if (s->kernel.pack && !s->packs_once) s->kernel.pack(&s->task);
    s->kernel.run(&s->task);
}

// Does all that needs doing only once, and leaves the other steps.
static void fold(waza_nn_session *session) {
    size_t left = 0;
    for (step *s = session->steps; s < session->steps + session->step_count; s++) {
        const waza_nn_node *node = s->task.node;
        if (node->constant) run_step(s, 0);
        if (s->packs_once && !s->twin) s->kernel.pack(&s->task);
        if (s->kernel.pack && node->in[1]->mapped)
            waza_pages_forget(node->in[1]->values, node->in[1]->size * sizeof(float));
        if (!node->constant) session->steps[left++] = *s;
    }
    session->step_count = left;
}

// Gives the caller a copy of each input and kept node that lies in the GPU's `memory`.
static void mirror(waza_nn_graph *graph, const float *memory, size_t floats) {
    for (waza_nn_value node = graph->first; node; node = node->next) {
        const bool inside = (uintptr_t)node->data - (uintptr_t)memory < floats * sizeof(float);
        if (!inside || !(node->kept || node->op == WAZA_NN_INPUT)) continue;
        node->on_device = node->data;
        node->data = graph->backend->driver->allocate(graph->device, node->size * sizeof(float), true);
    }
}

waza_status waza_nn_prepare(waza_nn_graph *graph, const char *backend, waza_nn_session *session, waza_error *err) {
    *session = (waza_nn_session){.graph = graph, .threads = omp_get_max_threads()};
    if (graph->arena.failed) return waza_out_of_memory(err);
    if (graph->fault) return waza_fail(err, WAZA_ERR_ARGUMENT, "the network is malformed: %s", graph->fault);
    WAZA_TRY(waza_nn_open(graph, backend, err));
    if (graph->device) {
        const size_t bytes = (graph->salts + 1) * sizeof *session->keys;
        session->keys = graph->backend->driver->allocate(graph->device, bytes, true);
        session->device_keys = graph->backend->driver->allocate(graph->device, bytes, false);
    }
    waza_nn_simplify(graph, session->graph->backend->fuses);
    const size_t changing = waza_nn_lay_out(graph);
    size_t scratch = 0;
    WAZA_TRY(list_steps(session, graph, &scratch, err));
    shelf lasting = {0};
    shelve(session, graph, &lasting);
    const size_t floats = changing + scratch + lasting.used + WAZA_NN_SLACK;
    float *memory = waza_nn_allocate(graph, floats);
    WAZA_TRY(waza_nn_wait(graph, err));
    if (!memory) return waza_fail(err, WAZA_ERR_MEMORY, "out of memory: the network needs %zu MB", floats / 250000);
    for (waza_nn_value node = graph->first; node; node = node->next)
        if (node->live && !node->constant && !node->data && node->op != WAZA_NN_WEIGHT)
            node->data = memory + node->offset;
    shelve(session, graph, &(shelf){memory + changing + scratch, 0});
    for (step *s = session->steps; s < session->steps + session->step_count; s++)
        connect(session, s, memory + changing);
    fold(session);
    if (graph->device) mirror(graph, memory, floats);
    return waza_nn_wait(graph, err);
}

static void queue_run(const void *work) {
    const waza_nn_session *session = work;
    const waza_nn_graph *graph = session->graph;
    const waza_nn_driver *driver = graph->backend->driver;
    driver->copy(graph->device, session->device_keys, session->keys, (graph->salts + 1) * sizeof *session->keys);
    for (const waza_nn_node *node = graph->first; node; node = node->next)
        if (node->on_device && node->op == WAZA_NN_INPUT)
            driver->copy(graph->device, node->on_device, node->data, node->size * sizeof(float));
    for (step *s = session->steps; s < session->steps + session->step_count; s++) run_step(s, 0);
    for (const waza_nn_node *node = graph->first; node; node = node->next)
        if (node->on_device && node->op != WAZA_NN_INPUT)
            driver->copy(graph->device, node->data, node->on_device, node->size * sizeof(float));
}

waza_status waza_nn_run(const waza_nn_session *session, uint64_t seed, waza_error *err) {
    const waza_nn_graph *graph = session->graph;
    if (!graph->device) {
        for (step *s = session->steps; s < session->steps + session->step_count; s++) run_step(s, seed);
        return WAZA_OK;
    }
    for (uint32_t salt = 0; salt <= graph->salts; salt++) session->keys[salt] = key_of(salt, seed);
    graph->backend->driver->repeat(graph->device, queue_run, session);
    return waza_nn_wait(graph, err);
}

json_t *waza_nn_profile(const waza_nn_session *session, int runs) {
    waza_arena arena = {0};
    double *seconds = WAZA_NEW(&arena, double, session->step_count), peaks[2] = {NAN, NAN};
    for (int run = 0; seconds && run < runs; run++)
        for (size_t i = 0; i < session->step_count; i++) {
            const double start = omp_get_wtime();
            run_step(&session->steps[i], 0);
            (void)waza_nn_wait(session->graph, NULL); // a fault sticks, and the next run reports it
            seconds[i] = fmin(omp_get_wtime() - start + 1e-9, run ? seconds[i] : INFINITY);
        }
    json_t *rows = seconds ? json_array() : NULL;
    for (size_t i = 0; rows && i < session->step_count; i++) {
        const waza_nn_task *task = &session->steps[i].task;
        double *peak = &peaks[task->bits > 0];
        if (isnan(*peak) && session->graph->backend->peak)
            *peak = session->graph->backend->peak(session->threads, task->bits);
        const double speed = task->needs.flops > 0 ? task->needs.flops / seconds[i] : NAN;
        waza_json_push(&rows,
                       json_pack("{ss ss? ss? si sf so so}", "operation", waza_nn_op_name(task->node->op), "layer",
                                 task->node->name, "method", task->needs.method, "bits", task->bits ? task->bits : 32,
                                 "ms", 1e3 * seconds[i], "gflops", waza_json_number(speed / 1e9), "share_of_peak",
                                 waza_json_number(speed / *peak)));
    }
    waza_arena_release(&arena);
    return json_pack("{ss so so so}", "backend", session->graph->backend->name, "peak_gflops",
                     waza_json_number(peaks[0] / 1e9), "peak_integer_gops", waza_json_number(peaks[1] / 1e9), "profile",
                     rows);
}
