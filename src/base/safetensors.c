#include "base/safetensors.h"

#include "base/json.h"
#include "base/pages.h"
#include "base/text.h"

#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors is little-endian");

enum { LENGTH_SIZE = sizeof(uint64_t), MAX_HEADER_SIZE = 100000000, MAX_ARRAYS = 20000 };
static const char *const DTYPES[WAZA_OTHER_ELEMENT] = {"F32", "F64", "F16", "BF16", "U8", "BOOL", "I64"};

static bool read_entry(json_t *entry, const char *data, size_t data_size, waza_array *array) {
    const char *dtype = NULL;
    json_t *shape = NULL;
    json_int_t start = 0, end = 0;
    if (json_unpack(entry, "{ss so s[II]}", "dtype", &dtype, "shape", &shape, "data_offsets", &start, &end) != 0 ||
        !json_is_array(shape) || json_array_size(shape) > WAZA_MAX_RANK || start < 0 || end < start ||
        (size_t)end > data_size)
        return false;
    while (array->element < WAZA_OTHER_ELEMENT && strcmp(dtype, DTYPES[array->element]) != 0) array->element++;
    for (; array->rank < json_array_size(shape); array->rank++)
        array->shape[array->rank] = (size_t)json_integer_value(json_array_get(shape, array->rank));
    array->values = data + start;
    const size_t bytes = (size_t)(end - start), count = waza_array_count(array);
    return array->element == WAZA_OTHER_ELEMENT ||
           (count <= bytes && count * waza_element_size(array->element) == bytes);
}

waza_status waza_safetensors_parse(const char *path, const char *file, size_t size, waza_arena *arena,
                                   waza_arrays *arrays, const json_t **metadata, waza_error *err) {
    uint64_t header_size = UINT64_MAX;
    if (size >= LENGTH_SIZE) memcpy(&header_size, file, LENGTH_SIZE);
    if (header_size > MAX_HEADER_SIZE || header_size > size - LENGTH_SIZE)
        return waza_fail(err, WAZA_ERR_INPUT, "%s is damaged, or is not a safetensors file%s", path,
                         size > 12 && memcmp(file, "version http", 12) == 0 ? ": it is a Git LFS pointer" : "");
    json_error_t problem = {.text = "it is no object"};
    json_t *header =
        waza_json_keep(arena, json_loadb(file + LENGTH_SIZE, header_size, JSON_REJECT_DUPLICATES, &problem));
    if (!json_is_object(header))
        return waza_fail(err, WAZA_ERR_INPUT, "%s has a damaged header: %s", path, problem.text);
    if (json_object_size(header) > MAX_ARRAYS)
        return waza_fail(err, WAZA_ERR_INPUT, "%s has more than %d tensors", path, MAX_ARRAYS);
    waza_array *items = WAZA_NEW(arena, waza_array, json_object_size(header));
    if (!items) return waza_out_of_memory(err);
    *arrays = (waza_arrays){0, items};
    if (metadata) *metadata = json_object_get(header, "__metadata__");
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(header, name, entry) {
        if (strcmp(name, "__metadata__") == 0) continue;
        items[arrays->count].name = name;
        if (!read_entry(entry, file + LENGTH_SIZE + header_size, size - LENGTH_SIZE - header_size,
                        &items[arrays->count++]))
            return waza_fail(err, WAZA_ERR_INPUT, "%s is damaged, or cut short, at its tensor \"%s\"", path, name);
    }
    return WAZA_OK;
}

waza_status waza_safetensors_open(const char *path, waza_arena *arena, waza_arrays *arrays, waza_error *err) {
    char *file = NULL;
    size_t size = 0;
    WAZA_TRY(waza_pages_map(path, WAZA_MAX_SAFETENSORS_SIZE, arena, &file, &size, err));
    return waza_safetensors_parse(path, file, size, arena, arrays, NULL, err);
}

static size_t byte_count(const waza_array *array) {
    return waza_array_count(array) * waza_element_size(array->element);
}

waza_status waza_safetensors_build(const waza_arrays *arrays, json_t *metadata, waza_arena *arena, char **file,
                                   size_t *size, waza_error *err) {
    json_t *header = json_pack("{so}", "__metadata__", metadata);
    size_t end = 0;
    for (const waza_array *array = arrays->items; array < arrays->items + arrays->count; array++) {
        const size_t start = end;
        end += byte_count(array);
        waza_json_put(&header, array->name,
                      json_pack("{ss so s[II]}", "dtype", DTYPES[array->element], "shape",
                                waza_json_sizes(array->shape, array->rank), "data_offsets", (json_int_t)start,
                                (json_int_t)end));
    }
    char *text = NULL;
    WAZA_TRY(waza_json_finish(header, &text, err));
    const size_t text_size = strlen(text);
    const uint64_t header_size = (text_size + 7) / 8 * 8; // padded with spaces, so that the data is aligned
    *size = LENGTH_SIZE + header_size + end;
    *file = WAZA_NEW(arena, char, *size);
    if (*file)
        memset(mempcpy(mempcpy(*file, &header_size, LENGTH_SIZE), text, text_size), ' ', header_size - text_size);
    free(text);
    if (!*file) return waza_out_of_memory(err);
    char *data = *file + LENGTH_SIZE + header_size;
    for (const waza_array *array = arrays->items; array < arrays->items + arrays->count; array++)
        if (byte_count(array)) data = mempcpy(data, array->values, byte_count(array));
    return WAZA_OK;
}

typedef struct read_arrays {
    waza_arrays arrays;
    waza_arena arena;
} read_arrays;

waza_status waza_arrays_read(const char *path, waza_arrays **out, waza_error *err) {
    *out = NULL;
    read_arrays *set = calloc(1, sizeof *set);
    if (!set) return waza_out_of_memory(err);
    const waza_status status = waza_safetensors_open(path, &set->arena, &set->arrays, err);
    if (status == WAZA_OK) *out = &set->arrays;
    else waza_arrays_destroy(&set->arrays);
    return status;
}

void waza_arrays_destroy(waza_arrays *arrays) {
    if (arrays) waza_arena_release(&((read_arrays *)arrays)->arena);
    free(arrays);
}
