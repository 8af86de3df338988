#include "nn/device.h"

#include "base/pages.h"

#include <string.h>

waza_status waza_nn_open(waza_nn_graph *graph, const char *backend, waza_error *err) {
    if (graph->backend) return WAZA_OK;
    const waza_nn_backend *found = NULL;
    WAZA_TRY(waza_nn_find_backend(backend, &found, err));
    graph->backend = found;
    if (!found->driver) return WAZA_OK;
    void *device = found->driver->open();
    if (!device || !waza_arena_defer(&graph->arena, found->driver->close, device)) return waza_out_of_memory(err);
    graph->device = device;
    return waza_nn_wait(graph, err);
}

float *waza_nn_allocate(waza_nn_graph *graph, size_t floats) {
    if (graph->device) return graph->backend->driver->allocate(graph->device, floats * sizeof(float), false);
    return waza_pages_alloc(&graph->arena, floats * sizeof(float));
}

void waza_nn_copy(const waza_nn_graph *graph, float *to, const float *from, size_t floats) {
    if (!graph->device) {
        memcpy(to, from, floats * sizeof *to);
        return;
    }
    graph->backend->driver->copy(graph->device, to, from, floats * sizeof *to);
    graph->backend->driver->wait(graph->device);
}

waza_status waza_nn_wait(const waza_nn_graph *graph, waza_error *err) {
    const char *fault = graph->device ? graph->backend->driver->wait(graph->device) : NULL;
    return fault ? waza_fail(err, WAZA_ERR_SYSTEM, "%s", fault) : WAZA_OK;
}
