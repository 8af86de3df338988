#include "data/run_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static bool has_header(int file, const char *header) {
    char start[1024] = "";
    if (pread(file, start, sizeof start - 1, 0) < 0) return false;
    const char *line = start + (strncmp(start, "\ufeff", 3) == 0 ? 3 : 0);
    return strcspn(line, "\r\n") == strlen(header) && strncmp(line, header, strlen(header)) == 0;
}

// Under a lock, so that runs in parallel can share a log.
static waza_status append(int file, const char *path, const char *header, const char *rows, waza_error *err) {
    const off_t size = flock(file, LOCK_EX) == 0 ? lseek(file, 0, SEEK_END) : -1;
    if (size > 0 && !has_header(file, header))
        return waza_fail(err, WAZA_ERR_INPUT, "%s is not a log of runs, whose header is %s", path, header);
    char last = '\0';
    if (size > 0 && pread(file, &last, 1, size - 1) != 1) last = '\0';
    if (size >= 0 && dprintf(file, "%s%s%s", size ? "" : header, last == '\n' ? "" : "\n", rows) >= 0) return WAZA_OK;
    const int cause = errno;
    const bool undone = size < 0 || ftruncate(file, size) == 0;
    return waza_fail(err, WAZA_ERR_IO, "cannot write %s: %s%s", path, strerror(cause),
                     undone ? "" : "; its last row may be cut short");
}

waza_status waza_run_log_append(const char *path, const char *header, const char *rows, waza_error *err) {
    const int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0) return waza_fail(err, WAZA_ERR_IO, "cannot write %s: %s", path, strerror(errno));
    const waza_status status = append(file, path, header, rows, err);
    close(file);
    return status;
}
