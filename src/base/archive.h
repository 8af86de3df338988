// The skill file: safetensors, with waza's JSON and a checksum in its metadata. See docs/skill-file.md.
#pragma once

#include "base/safetensors.h"

typedef struct waza_archive {
    const char *path;
    json_t *metadata;   // the skill's own object; NULL if building it ran out of memory
    waza_arrays arrays; // borrowed until the file is written; or lying in the file that was read
    waza_arena arena;   // holds that file; a skill that points into it takes this over
} waza_archive;

void waza_archive_add(waza_archive *archive, waza_array array);
waza_status waza_archive_write(waza_archive *archive, waza_error *err);

// Whether `path` is named or begins like one, whole or damaged.
bool waza_is_archive(const char *path);
// Maps `archive->path` and verifies its checksum.
waza_status waza_archive_read(waza_archive *archive, waza_error *err);
// Copies the float64 array that has `wanted`'s name and shape into `arena`, and checks that it is finite.
waza_status waza_archive_take(const waza_archive *archive, waza_array wanted, waza_arena *arena, double **values,
                              waza_error *err);
void waza_archive_release(waza_archive *archive);

#define waza_damaged(archive, err, cause)                                                                              \
    waza_fail(err, WAZA_ERR_INPUT, "%s is damaged, or is not a skill file: %s", (archive)->path, cause)
