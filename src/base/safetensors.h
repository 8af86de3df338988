// The safetensors format: the length of a JSON header, that header, and the arrays' bytes.
#pragma once

#include "base/arena.h"
#include "base/array.h"

#include <jansson.h>

#define WAZA_MAX_SAFETENSORS_SIZE ((size_t)16 << 30)

// What it gives points into `file` and `arena`. `metadata`, unless NULL, gets the header's, or NULL.
waza_status waza_safetensors_parse(const char *path, const char *file, size_t size, waza_arena *arena,
                                   waza_arrays *arrays, const json_t **metadata, waza_error *err);
// Maps the file for as long as `arena` lasts.
waza_status waza_safetensors_open(const char *path, waza_arena *arena, waza_arrays *arrays, waza_error *err);
// The whole file, in `arena`. Takes over `metadata`, an object of texts, which comes first in the header.
waza_status waza_safetensors_build(const waza_arrays *arrays, json_t *metadata, waza_arena *arena, char **file,
                                   size_t *size, waza_error *err);
