// Allocations that are released together. A failure sticks, so that a run of them needs one check of `failed`.
#pragma once

#include <waza/base.h>

typedef struct waza_arena {
    struct waza_arena_block *blocks;
    char *room; // what is left of the block that small allocations share
    size_t room_size;
    struct waza_arena_duty *duties;
    bool failed;
} waza_arena;

// Zeroed. NULL only on failure, even for a count of zero.
WAZA_API void *waza_arena_alloc(waza_arena *arena, size_t count, size_t size);
WAZA_API void *waza_arena_copy(waza_arena *arena, const void *source, size_t count, size_t size);
WAZA_API char *waza_arena_text(waza_arena *arena, const char *text, size_t length);
// Makes room for one more in `items`, which holds `count` and has only ever been grown by this call.
WAZA_API void *waza_arena_grow(waza_arena *arena, void *items, size_t count, size_t size);
// Has `release(object)` called when the arena is released, latest first; or at once, with false, if memory ran out.
bool waza_arena_defer(waza_arena *arena, void (*release)(void *object), void *object);
WAZA_API void waza_arena_release(waza_arena *arena);

#define WAZA_NEW(arena, type, count) ((type *)waza_arena_alloc(arena, count, sizeof(type)))
#define WAZA_COPY(arena, type, source, count) ((type *)waza_arena_copy(arena, source, count, sizeof(type)))
