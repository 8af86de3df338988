// Failing with a message, and talking to the caller's monitor.
#pragma once

#include <waza/base.h>

#define WAZA_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define WAZA_COUNT(array) (sizeof(array) / sizeof *(array))

WAZA_API WAZA_PRINTF(3) void waza_error_set(waza_error *err, waza_status status, const char *format, ...);
// A macro, so that static analysis sees which status comes back.
#define waza_fail(err, status, ...) (waza_error_set(err, status, __VA_ARGS__), (status))
#define waza_out_of_memory(err) waza_fail(err, WAZA_ERR_MEMORY, "out of memory")

// For functions that own nothing: their caller releases the arena.
#define WAZA_TRY(call)                                                                                                 \
    do {                                                                                                               \
        const waza_status tried_status = (call);                                                                       \
        if (tried_status != WAZA_OK) return tried_status;                                                              \
    } while (0)

WAZA_API WAZA_PRINTF(2) void waza_note(const waza_monitor *monitor, const char *format, ...);
// WAZA_ERR_CANCELLED if the caller wants to stop.
WAZA_API waza_status waza_progress(const waza_monitor *monitor, const char *stage, size_t done, size_t total,
                                   waza_error *err);
