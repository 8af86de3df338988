#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void waza_error_set(waza_error *err, waza_status status, const char *format, ...) {
    if (!err) return;
    err->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}

void waza_note(const waza_monitor *monitor, const char *format, ...) {
    if (!monitor || !monitor->note) return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    monitor->note(monitor->user, text);
}

waza_status waza_progress(const waza_monitor *monitor, const char *stage, size_t done, size_t total, waza_error *err) {
    if (!monitor || !monitor->progress || monitor->progress(monitor->user, stage, done, total)) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_CANCELLED, "stopped while %s", stage);
}
