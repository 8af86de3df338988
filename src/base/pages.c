#include "base/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct mapping {
    void *start;
    size_t bytes;
} mapping;

static void unmap(void *object) {
    const mapping *m = object;
    if (m->start != MAP_FAILED) munmap(m->start, m->bytes);
}

static void *map(waza_arena *arena, size_t bytes, int file) {
    mapping *m = WAZA_NEW(arena, mapping, 1);
    if (!m) return NULL;
    *m = (mapping){mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | (file < 0 ? MAP_ANONYMOUS : 0), file, 0),
                   bytes};
    return waza_arena_defer(arena, unmap, m) && m->start != MAP_FAILED ? m->start : NULL;
}

void *waza_pages_alloc(waza_arena *arena, size_t bytes) {
    void *start = map(arena, bytes + 1, -1);
    if (start) madvise(start, bytes, MADV_HUGEPAGE);
    else arena->failed = true;
    return start;
}

static waza_status map_file(int file, const char *path, size_t limit, waza_arena *arena, char **bytes, size_t *size,
                            waza_error *err) {
    struct stat info;
    if (fstat(file, &info) != 0 || !S_ISREG(info.st_mode))
        return waza_fail(err, WAZA_ERR_IO, "%s is not a plain file", path);
    *size = (size_t)info.st_size;
    if (*size > limit)
        return waza_fail(err, WAZA_ERR_INPUT, "%s is larger than the limit of %zu MiB", path, limit >> 20);
    *bytes = map(arena, *size ? *size : 1, file);
    return *bytes ? WAZA_OK : waza_fail(err, WAZA_ERR_IO, "cannot map %s: %s", path, strerror(errno));
}

waza_status waza_pages_map(const char *path, size_t limit, waza_arena *arena, char **bytes, size_t *size,
                           waza_error *err) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return waza_fail(err, WAZA_ERR_IO, "cannot open %s: %s", path, strerror(errno));
    const waza_status status = map_file(file, path, limit, arena, bytes, size, err);
    close(file);
    return status;
}

void waza_pages_forget(const void *start, size_t bytes) {
    const size_t lead = (uintptr_t)start % (size_t)getpagesize();
    madvise((char *)start - lead, bytes + lead, MADV_DONTNEED);
}
