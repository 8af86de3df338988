#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static waza_status fail_io(const char *action, const char *path, waza_error *err) {
    if (errno == EINTR) return waza_fail(err, WAZA_ERR_CANCELLED, "stopped while waiting for %s", path);
    return waza_fail(err, WAZA_ERR_IO, "cannot %s %s: %s", action, path, strerror(errno));
}

static waza_status read_all(int file, const char *path, size_t limit, waza_arena *arena, char **bytes, size_t *size,
                            waza_error *err) {
    struct stat info;
    if (fstat(file, &info) != 0) return fail_io("read", path, err);
    // A pipe has no size, so the room doubles until the end is seen.
    for (size_t wanted = (size_t)info.st_size; wanted <= limit; wanted = *size > limit ? *size : 2 * *size + 4096) {
        char *room = WAZA_NEW(arena, char, wanted + 2);
        if (!room) return waza_out_of_memory(err);
        if (*bytes) memcpy(room, *bytes, *size);
        *bytes = room;
        while (*size <= wanted) {
            const ssize_t got = read(file, room + *size, wanted + 1 - *size);
            if (got < 0) return fail_io("read", path, err);
            if (got == 0) return WAZA_OK;
            *size += (size_t)got;
        }
    }
    return waza_fail(err, WAZA_ERR_INPUT, "%s is larger than the limit of %zu MiB", path, limit >> 20);
}

waza_status waza_file_read(const char *path, size_t limit, waza_arena *arena, char **bytes, size_t *size,
                           waza_error *err) {
    *bytes = NULL;
    *size = 0;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return fail_io("open", path, err);
    const waza_status status = read_all(file, path, limit, arena, bytes, size, err);
    close(file);
    return status;
}

waza_status waza_make_folders(const char *folder, waza_error *err) {
    char path[PATH_MAX];
    const size_t length = (size_t)snprintf(path, sizeof path, "%s", folder);
    if (length == 0 || length >= sizeof path) return waza_fail(err, WAZA_ERR_IO, "\"%s\" cannot name a folder", path);
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0') continue;
        path[end] = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) return fail_io("create", path, err);
        path[end] = folder[end];
    }
    return WAZA_OK;
}

static int open_temporary(waza_output *output, const struct stat *existing) {
    const char *slash = strrchr(output->target, '/');
    const int folder_length = slash ? (int)(slash + 1 - output->target) : 0;
    unsigned long long tag = 0;
    if (getrandom(&tag, sizeof tag, 0) < 0) return -1;
    errno = ENAMETOOLONG;
    if (snprintf(output->written, sizeof output->written, "%.*s.waza-%016llx.tmp", folder_length, output->target,
                 tag) >= (int)sizeof output->written)
        return -1;
    return open(output->written, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, existing ? existing->st_mode & 0777 : 0666);
}

waza_status waza_output_open(waza_output *output, const char *path, waza_error *err) {
    output->stream = NULL;
    output->name = path;
    struct stat info;
    const bool exists = stat(path, &info) == 0;
    // Renaming over /dev/stdout would replace the file behind it, not write to it.
    const bool direct = exists && (!S_ISREG(info.st_mode) || strcmp(path, "/dev/stdout") == 0);
    errno = ENAMETOOLONG;
    if ((direct || !realpath(path, output->target)) &&
        snprintf(output->target, sizeof output->target, "%s", path) >= (int)sizeof output->target)
        return fail_io("write", path, err);
    if (exists && access(path, W_OK) != 0) return fail_io("write", path, err);
    if (direct) memcpy(output->written, output->target, sizeof output->written);
    const int file =
        direct ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : open_temporary(output, exists ? &info : NULL);
    if (file < 0) return fail_io("write", path, err);
    output->stream = fdopen(file, "w");
    if (output->stream) return WAZA_OK;
    close(file);
    if (!direct) unlink(output->written);
    return waza_out_of_memory(err);
}

waza_status waza_output_close(waza_output *output, waza_status status, waza_error *err) {
    if (!output->stream) return status;
    const bool temporary = strcmp(output->written, output->target) != 0;
    if (status == WAZA_OK &&
        (fflush(output->stream) != 0 || ferror(output->stream) || (temporary && fsync(fileno(output->stream)) != 0)))
        status = fail_io("write", output->name, err);
    if (fclose(output->stream) != 0 && status == WAZA_OK) status = fail_io("write", output->name, err);
    output->stream = NULL;
    if (!temporary) return status;
    if (status == WAZA_OK && rename(output->written, output->target) != 0) status = fail_io("write", output->name, err);
    if (status != WAZA_OK) unlink(output->written);
    return status;
}

waza_status waza_file_write(const char *path, const void *bytes, size_t size, waza_error *err) {
    waza_output output;
    WAZA_TRY(waza_output_open(&output, path, err));
    fwrite(bytes, 1, size, output.stream);
    return waza_output_close(&output, WAZA_OK, err);
}
