// The skill file: safetensors, with waza's JSON and a checksum in its metadata. See docs/skill-file.md.
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <jansson.h>

enum { WAZA_TENSOR_MAX_RANK = 4 };

typedef struct waza_tensor {
    const char *name;
    size_t rank;
    size_t shape[WAZA_TENSOR_MAX_RANK];
    const double *values;
} waza_tensor;

typedef struct waza_archive {
    const char *path;
    json_t *metadata; // the skill's own object; NULL if building it ran out of memory
    waza_arena arena;
    // When writing: borrowed until the file is written.
    waza_tensor *tensors;
    size_t tensor_count;
    // When reading.
    json_t *header;
    const char *data;
    size_t data_size;
} waza_archive;

void waza_archive_add(waza_archive *archive, waza_tensor tensor);
waza_status waza_archive_write(waza_archive *archive, waza_error *err);

// Reads `archive->path` and verifies its checksum.
waza_status waza_archive_read(waza_archive *archive, waza_error *err);
// Copies the tensor that has `wanted`'s name and shape into `arena`, and checks that it is finite.
waza_status waza_archive_take(const waza_archive *archive, waza_tensor wanted, waza_arena *arena, double **values,
                              waza_error *err);
void waza_archive_release(waza_archive *archive);

#define waza_damaged(archive, err, cause)                                                                              \
    waza_fail(err, WAZA_ERR_INPUT, "%s is damaged, or is not a skill file: %s", (archive)->path, cause)
