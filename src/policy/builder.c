#include "policy/builder.h"

#include "base/array.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

const char *waza_builder_name(waza_builder *b, const char *format, ...) {
    char name[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    const char *kept = waza_arena_text(&b->graph->arena, name, strlen(name));
    return kept ? kept : "";
}

bool waza_is_frozen(const char *name) {
    return strstr(name, ".bn") || strstr(name, ".downsample.1.") || waza_ends_with(name, "_pos_enc");
}

static void draw(waza_random *random, waza_start start, float *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double unit = 0;
        if (start.normal) waza_random_normals(random, &unit, 1);
        else if (start.spread > 0) unit = waza_random_uniform(random, -1, 1);
        values[i] = start.values ? start.values[i] : start.centre + start.spread * (float)unit;
    }
}

static const waza_array *add_weight(waza_builder *b, waza_array weight, waza_start start) {
    static const char BACKBONE[] = "model.backbone.";
    const size_t count = waza_array_count(&weight);
    float *values = WAZA_NEW(b->arena, float, count);
    waza_array *items = waza_arena_grow(b->arena, (void *)b->weights->items, b->weights->count, sizeof weight);
    const char *name = waza_arena_text(b->arena, weight.name, strlen(weight.name));
    if (b->arena->failed) return waza_error_set(&b->fault, WAZA_ERR_MEMORY, "out of memory"), NULL;
    if (b->pretrained && strncmp(name, BACKBONE, sizeof BACKBONE - 1) == 0) {
        const waza_array *given = waza_arrays_find(b->pretrained, name + sizeof BACKBONE - 1);
        if (!given || given->element > WAZA_BFLOAT16 || !waza_array_has_shape(given, weight.rank, weight.shape))
            return waza_error_set(&b->fault, WAZA_ERR_INPUT, "the backbone's weights lack %s of the shape %s",
                                  name + sizeof BACKBONE - 1, waza_shape_as_text(weight.rank, weight.shape).text),
                   NULL;
        waza_array_floats(given, 0, count, values);
    } else {
        draw(b->random, start, values, count);
    }
    weight.name = name, weight.values = values;
    items[b->weights->count] = weight;
    b->weights->items = items;
    return &items[b->weights->count++];
}

static const waza_array *find(waza_builder *b, const char *name, waza_nn_shape shape, waza_start start) {
    waza_array wanted = {waza_builder_name(b, "model.%s", name), WAZA_FLOAT32, waza_nn_rank(shape), {0}, NULL};
    memcpy(wanted.shape, shape.at, sizeof shape.at);
    if (b->fault.status) return NULL;
    const waza_array *found = waza_arrays_find(b->weights, wanted.name);
    if (!found && b->random) return add_weight(b, wanted, start);
    if (!found) return waza_error_set(&b->fault, WAZA_ERR_INPUT, "the weight %s is missing", wanted.name), NULL;
    if (!waza_array_has_shape(found, wanted.rank, wanted.shape))
        return waza_error_set(&b->fault, WAZA_ERR_INPUT, "the weight %s is %s, but the options need %s", wanted.name,
                              waza_shape_as_text(found->rank, found->shape).text,
                              waza_shape_as_text(wanted.rank, wanted.shape).text),
               NULL;
    if (b->used) b->used[found - b->weights->items] = true;
    return found;
}

const float *waza_builder_values(waza_builder *b, const char *name, waza_nn_shape shape, waza_start start) {
    const waza_array *found = find(b, name, shape, start);
    return found ? found->values : NULL;
}

waza_nn_value waza_builder_rows(waza_builder *b, const char *name, waza_nn_shape shape, waza_start start, size_t first,
                                size_t count, const char *suffix) {
    const waza_array *found = find(b, name, shape, start);
    const waza_array *gradient = found && b->gradients ? waza_arrays_find(b->gradients, found->name) : NULL;
    const size_t offset = first * (waza_nn_size(shape) / shape.at[0]);
    const char *layer = waza_builder_name(b, "%s%s", name, suffix);
    shape.at[0] = count;
    waza_nn_value node = waza_nn_weight(b->graph, layer, shape, found ? (const float *)found->values + offset : NULL,
                                        gradient ? (float *)gradient->values + offset : NULL);
    node->mapped = b->mapped, node->bits = (int)json_integer_value(json_object_get(b->bits, layer));
    return node;
}

waza_nn_value waza_builder_weight(waza_builder *b, const char *name, waza_nn_shape shape, waza_start start) {
    return waza_builder_rows(b, name, shape, start, 0, shape.at[0], "");
}

waza_nn_value waza_builder_table(waza_builder *b, waza_nn_shape shape, float **values) {
    *values = b->fault.status ? NULL : WAZA_NEW(&b->graph->arena, float, waza_nn_size(shape));
    return waza_nn_weight(b->graph, NULL, shape, *values, NULL);
}

waza_status waza_builder_status(const waza_builder *b, waza_error *err) {
    if (b->graph->arena.failed) return waza_out_of_memory(err);
    return b->fault.status ? waza_fail(err, b->fault.status, "%s", b->fault.message) : WAZA_OK;
}
