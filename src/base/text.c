#include "base/text.h"

#include "base/number.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

bool waza_text_next(waza_text *rest, char separator, waza_text *item) {
    if (!rest->at) return false;
    const char *stop = memchr(rest->at, separator, rest->length);
    const size_t length = stop ? (size_t)(stop - rest->at) : rest->length;
    *item = waza_text_trim((waza_text){rest->at, length});
    *rest = stop ? (waza_text){stop + 1, rest->length - length - 1} : (waza_text){0};
    return true;
}

bool waza_text_is(waza_text text, const char *word) {
    return text.at && strlen(word) == text.length && strncasecmp(text.at, word, text.length) == 0;
}

int waza_text_choice(waza_text text, const char *choices) {
    waza_text rest = waza_text_of(choices), choice;
    for (int index = 0; waza_text_next(&rest, '|', &choice); index++)
        if (text.at && choice.length == text.length && strncasecmp(text.at, choice.at, text.length) == 0) return index;
    return -1;
}

bool waza_ends_with(const char *string, const char *ending) {
    const size_t length = strlen(string), tail = strlen(ending);
    return length >= tail && strcasecmp(string + length - tail, ending) == 0;
}

bool waza_is_utf8(const char *string) {
    json_t *checked = json_string(string);
    json_decref(checked);
    return checked != NULL;
}

// Not fnmatch: column names hold brackets, which must stand for themselves.
bool waza_pattern_matches(waza_text pattern, const char *name) {
    size_t at = 0, after_star = 0;
    const char *retry = NULL;
    while (*name) {
        if (at < pattern.length && pattern.at[at] == '*') {
            after_star = ++at;
            retry = name;
        } else if (at < pattern.length && tolower((unsigned char)pattern.at[at]) == tolower((unsigned char)*name)) {
            at++;
            name++;
        } else if (retry) {
            at = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    while (at < pattern.length && pattern.at[at] == '*') at++;
    return at == pattern.length;
}

void waza_list_add(char *list, size_t size, const char *item) {
    const size_t used = strlen(list);
    if (waza_ends_with(list, "...")) return;
    const bool fits = used + strlen(item) + sizeof ", , ..." <= size;
    snprintf(list + used, size - used, "%s%s", used ? ", " : "", fits ? item : "...");
}

static bool within_edits(const char *a, const char *b, int edits) {
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b)) a++, b++;
    if (!*a || !*b) return strlen(a) + strlen(b) <= (size_t)edits;
    if (edits == 0) return false;
    if (a[0] == b[1] && a[1] == b[0] && within_edits(a + 2, b + 2, edits - 1)) return true;
    return within_edits(a + 1, b + 1, edits - 1) || within_edits(a + 1, b, edits - 1) ||
           within_edits(a, b + 1, edits - 1);
}

bool waza_is_misspelling(const char *typed, const char *known) {
    return within_edits(typed, known, strlen(known) > 5 ? 2 : 1);
}

waza_status waza_parse_numbers(const char *what, const char *list, size_t capacity, double *values, bool *skip,
                               size_t *count, waza_error *err) {
    waza_text rest = waza_text_of(list), item;
    for (*count = 0; waza_text_next(&rest, ',', &item); ++*count) {
        if (*count == capacity)
            return waza_fail(err, WAZA_ERR_ARGUMENT, "%s \"%s\" has too many values; at most %zu fit", what, list,
                             capacity);
        values[*count] = 0;
        if (skip) skip[*count] = waza_text_is(item, "_");
        if (skip && skip[*count]) continue;
        if (!waza_number_parse(item.at, item.length, &values[*count]) || !isfinite(values[*count]))
            return waza_fail(err, WAZA_ERR_ARGUMENT, "%s: \"%.*s\" is not a finite number", what, WAZA_QUOTE(item));
    }
    return WAZA_OK;
}
