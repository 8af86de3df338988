#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
enum { SHARED_BLOCK_SIZE = 0 }; // a block for each allocation, so that the sanitizer sees every bound
#else
enum { SHARED_BLOCK_SIZE = 16384 };
#endif

struct waza_arena_block {
    struct waza_arena_block *next;
    max_align_t data[];
};

struct waza_arena_duty {
    struct waza_arena_duty *next;
    void (*release)(void *object);
    void *object;
};

static void *add_block(waza_arena *arena, size_t bytes, bool zeroed) {
    struct waza_arena_block *block = NULL;
    if (bytes < PTRDIFF_MAX - sizeof *block)
        block = zeroed ? calloc(1, sizeof *block + bytes) : malloc(sizeof *block + bytes);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

static void *allocate(waza_arena *arena, size_t count, size_t size, bool zeroed) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) bytes = SIZE_MAX;
    if (bytes + 1 > SHARED_BLOCK_SIZE / 2 || bytes == SIZE_MAX) return add_block(arena, bytes, zeroed);
    const size_t taken = (bytes / sizeof(max_align_t) + 1) * sizeof(max_align_t);
    if (taken > arena->room_size) {
        char *block = add_block(arena, SHARED_BLOCK_SIZE, false);
        if (!block) return NULL;
        arena->room = block, arena->room_size = SHARED_BLOCK_SIZE;
    }
    void *start = arena->room;
    arena->room += taken, arena->room_size -= taken;
    return zeroed ? memset(start, 0, bytes) : start;
}

void *waza_arena_alloc(waza_arena *arena, size_t count, size_t size) {
    return allocate(arena, count, size, true);
}

void *waza_arena_copy(waza_arena *arena, const void *source, size_t count, size_t size) {
    void *copy = allocate(arena, count, size, false);
    if (copy && count) memcpy(copy, source, count * size);
    return copy;
}

char *waza_arena_text(waza_arena *arena, const char *text, size_t length) {
    char *copy = allocate(arena, length + 1, 1, true);
    if (copy) memcpy(copy, text, length);
    return copy;
}

void *waza_arena_grow(waza_arena *arena, void *items, size_t count, size_t size) {
    if (count & (count - 1)) return items; // the capacity is the next power of two
    void *larger = allocate(arena, count ? 2 * count : 1, size, true);
    if (larger && count) memcpy(larger, items, count * size);
    return larger;
}

bool waza_arena_defer(waza_arena *arena, void (*release)(void *object), void *object) {
    struct waza_arena_duty *duty = WAZA_NEW(arena, struct waza_arena_duty, 1);
    if (!duty) {
        release(object);
        return false;
    }
    *duty = (struct waza_arena_duty){arena->duties, release, object};
    arena->duties = duty;
    return true;
}

void waza_arena_release(waza_arena *arena) {
    for (const struct waza_arena_duty *duty = arena->duties; duty; duty = duty->next) duty->release(duty->object);
    struct waza_arena_block *block = arena->blocks;
    *arena = (waza_arena){0}; // first, because an arena may live in one of its own blocks
    while (block) {
        struct waza_arena_block *next = block->next;
        free(block);
        block = next;
    }
}
