// Writing option tables, and checking or storing the structs that they describe.
#pragma once

#include "base/error.h"

#include <jansson.h>

#define WAZA_FLAG(type, field, name, help) {name, WAZA_OPTION_FLAG, offsetof(type, field), 0, 0, 1, NULL, help}
#define WAZA_FLAG_ON(type, field, name, help) {name, WAZA_OPTION_FLAG, offsetof(type, field), 1, 0, 1, NULL, help}
#define WAZA_TEXT(type, field, name, help) {name, WAZA_OPTION_TEXT, offsetof(type, field), 0, 0, 0, NULL, help}
#define WAZA_CHOICE(type, field, name, choices, help)                                                                  \
    {name, WAZA_OPTION_CHOICE, offsetof(type, field), 0, 0, 0, choices, help}
#define WAZA_INTEGER(type, field, name, fallback, min, max, help)                                                      \
    {name, WAZA_OPTION_INTEGER, offsetof(type, field), fallback, min, max, NULL, help}
#define WAZA_NUMBER(type, field, name, fallback, min, max, help)                                                       \
    {name, WAZA_OPTION_NUMBER, offsetof(type, field), fallback, min, max, NULL, help}
#define WAZA_TABLE(type, options, first) {sizeof(type), options, WAZA_COUNT(options), first}

// Fills `options` from the caller's struct, or with the defaults if that is NULL, and checks every range.
WAZA_API waza_status waza_options_take(const waza_option_table *table, const void *given, void *options,
                                       waza_error *err);
// NULL if memory ran out.
json_t *waza_options_to_json(const waza_option_table *table, const void *options);
// Sets one option from a number, truth value or text; null leaves it as it is.
waza_status waza_options_set_json(const waza_option_table *table, void *options, const char *name, const json_t *value,
                                  waza_error *err);
