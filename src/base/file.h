// Reading a file whole, and writing one so that it appears whole or not at all.
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <limits.h>
#include <stdio.h>

// `*bytes` ends with an extra zero. A file above `limit` bytes is refused.
WAZA_API waza_status waza_file_read(const char *path, size_t limit, waza_arena *arena, char **bytes, size_t *size,
                                    waza_error *err);
// Creates `folder` and those above it.
WAZA_API waza_status waza_make_folders(const char *folder, waza_error *err);

// Whole, or not at all.
waza_status waza_file_write(const char *path, const void *bytes, size_t size, waza_error *err);

typedef struct waza_output {
    FILE *stream;
    const char *name;       // as the user gave it
    char target[PATH_MAX];  // with links followed
    char written[PATH_MAX]; // where `stream` goes: a temporary name, or the target if that is a device or pipe
} waza_output;

WAZA_API waza_status waza_output_open(waza_output *output, const char *path, waza_error *err);
// Puts the file in place if `status` is WAZA_OK, and otherwise removes it. Returns the first failure.
WAZA_API waza_status waza_output_close(waza_output *output, waza_status status, waza_error *err);
