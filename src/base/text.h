// Pieces of text, and the lists that people type.
#pragma once

#include "base/error.h"

#include <string.h>

typedef struct waza_text {
    const char *at;
    size_t length;
} waza_text;

// For "%.*s": the text, cut short enough for a message.
#define WAZA_QUOTE(text) (int)((text).length < 80 ? (text).length : 80), (text).at

static inline waza_text waza_text_of(const char *string) {
    return (waza_text){string, string ? strlen(string) : 0};
}

static inline waza_text waza_text_trim(waza_text text) {
    while (text.length && (*text.at == ' ' || *text.at == '\t')) text = (waza_text){text.at + 1, text.length - 1};
    while (text.length && (text.at[text.length - 1] == ' ' || text.at[text.length - 1] == '\t')) text.length--;
    return text;
}

// Takes the next trimmed item off `rest`. False once there are none.
WAZA_API bool waza_text_next(waza_text *rest, char separator, waza_text *item);
// These three ignore letter case. `choices` is "first|second"; the result is an index into it, or -1.
WAZA_API bool waza_text_is(waza_text text, const char *word);
WAZA_API int waza_text_choice(waza_text text, const char *choices);
WAZA_API bool waza_ends_with(const char *string, const char *ending);
WAZA_API bool waza_is_utf8(const char *string);
// Whether `name` is `pattern`, in which `*` stands for any run of characters.
WAZA_API bool waza_pattern_matches(waza_text pattern, const char *name);

// Adds to a comma-separated list for a message, which ends in "..." once it is full.
WAZA_API void waza_list_add(char *list, size_t size, const char *item);
// Whether `typed` looks like a slip of the keyboard for `known`.
WAZA_API bool waza_is_misspelling(const char *typed, const char *known);

// Reads "1.5,_,2" into up to `capacity` finite numbers. `_` sets `skip`, and is refused if that is NULL.
WAZA_API waza_status waza_parse_numbers(const char *what, const char *list, size_t capacity, double *values, bool *skip,
                                        size_t *count, waza_error *err);
