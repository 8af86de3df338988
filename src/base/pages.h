// Memory that comes straight from the system, and goes back when its arena is released.
#pragma once

#include "base/arena.h"
#include "base/error.h"

// Zeroed, and in huge pages where the system has them. NULL on failure.
void *waza_pages_alloc(waza_arena *arena, size_t bytes);
// Maps a file of up to `limit` bytes. Changes to `*bytes` stay private.
waza_status waza_pages_map(const char *path, size_t limit, waza_arena *arena, char **bytes, size_t *size,
                           waza_error *err);
// Stops part of a mapped file from counting as this process's memory. It is read in again if it is touched.
void waza_pages_forget(const void *start, size_t bytes);
