/// Errors, progress and options: what every other call in waza shares.
#ifndef WAZA_BASE_H
#define WAZA_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define WAZA_API extern "C" __attribute__((visibility("default")))
#else
#define WAZA_API extern __attribute__((visibility("default")))
#endif

typedef enum waza_status {
    WAZA_OK = 0,
    WAZA_ERR_ARGUMENT,   ///< A bad option or call.
    WAZA_ERR_INPUT,      ///< Bad data, or a damaged file.
    WAZA_ERR_IO,         ///< A file could not be opened, read or written.
    WAZA_ERR_MEMORY,     ///< Out of memory.
    WAZA_ERR_INFEASIBLE, ///< The request is well formed, but no safe answer exists.
    WAZA_ERR_CANCELLED,  ///< The monitor asked to stop.
    WAZA_ERR_SYSTEM,     ///< A library or program that waza relies on failed.
} waza_status;

/// Says why a call failed. Every call that takes one also accepts NULL.
typedef struct waza_error {
    waza_status status;
    char message[1024];
} waza_error;

/// Watches long work, always from the calling thread. The monitor and either function may be NULL.
typedef struct waza_monitor {
    bool (*progress)(void *user, const char *stage, size_t done, size_t total); ///< Return false to cancel.
    void (*note)(void *user, const char *text);                                 ///< Something waza assumed.
    void *user;
} waza_monitor;

WAZA_API const char *waza_version(void);
/// Limits the threads that calls from this thread use. The default is one for each core.
WAZA_API void waza_set_threads(int count);
/// Releases text that waza returned. Accepts NULL.
WAZA_API void waza_free(char *text);

typedef enum waza_option_type {
    WAZA_OPTION_FLAG,    ///< bool
    WAZA_OPTION_INTEGER, ///< int
    WAZA_OPTION_NUMBER,  ///< double
    WAZA_OPTION_CHOICE,  ///< An enum whose values count through `choices`.
    WAZA_OPTION_TEXT,    ///< const char *, borrowed; NULL by default.
} waza_option_type;

/// One field of an options struct.
typedef struct waza_option {
    const char *name;
    waza_option_type type;
    size_t offset;
    double fallback; ///< The default. It is allowed outside the range, where it stands for "not given".
    double min, max;
    const char *choices; ///< "first|second|third"
    const char *help;
} waza_option;

/// Describes an options struct. The command's parser and help, Python's keywords and the docs all read these.
typedef struct waza_option_table {
    size_t size; ///< Of the struct.
    const waza_option *options;
    size_t count;
    const struct waza_option_table *first; ///< Describes the struct's first member, if that holds options too.
} waza_option_table;

/// The option at `index`, those of `first` included, or NULL past the last.
WAZA_API const waza_option *waza_option_at(const waza_option_table *table, size_t index);
/// The option called `name`, where `_` may stand for `-`; or NULL.
WAZA_API const waza_option *waza_option_find(const waza_option_table *table, const char *name);
/// Fills `options`, which has `table->size` bytes, with the defaults.
WAZA_API void waza_options_init(const waza_option_table *table, void *options);
/// Sets one option from text. A text option keeps pointing at `text`.
WAZA_API waza_status waza_options_set(const waza_option_table *table, void *options, const char *name, const char *text,
                                      waza_error *err);

#endif
