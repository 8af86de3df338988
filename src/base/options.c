#include "base/options.h"

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"

#include <math.h>

const waza_option *waza_option_at(const waza_option_table *table, size_t index) {
    for (; table; table = table->first) {
        if (index < table->count) return &table->options[index];
        index -= table->count;
    }
    return NULL;
}

static bool same_name(const char *typed, const char *name) {
    while (*name && (*typed == *name || (*typed == '_' && *name == '-'))) typed++, name++;
    return *typed == *name;
}

const waza_option *waza_option_find(const waza_option_table *table, const char *name) {
    const waza_option *option;
    for (size_t i = 0; (option = waza_option_at(table, i)); i++)
        if (same_name(name, option->name)) break;
    return option;
}

static double load(const waza_option *option, const void *options) {
    const void *field = (const char *)options + option->offset;
    switch (option->type) {
    case WAZA_OPTION_FLAG: return *(const bool *)field;
    case WAZA_OPTION_NUMBER: return *(const double *)field;
    case WAZA_OPTION_TEXT: return 0;
    default: return *(const int *)field;
    }
}

static void store(const waza_option *option, void *options, double value) {
    void *field = (char *)options + option->offset;
    switch (option->type) {
    case WAZA_OPTION_FLAG: *(bool *)field = value != 0; break;
    case WAZA_OPTION_NUMBER: *(double *)field = value; break;
    case WAZA_OPTION_TEXT: break;
    default: *(int *)field = (int)value;
    }
}

static waza_text choice_at(const waza_option *option, double index) {
    waza_text rest = waza_text_of(option->choices), choice;
    for (int i = 0; waza_text_next(&rest, '|', &choice); i++)
        if (i == index) return choice;
    return (waza_text){0};
}

static waza_status check_range(const waza_option *option, double value, waza_error *err) {
    if (option->type == WAZA_OPTION_CHOICE && !choice_at(option, value).at)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s is %g, which is none of %s", option->name, value, option->choices);
    if (option->type == WAZA_OPTION_CHOICE || (value >= option->min && value <= option->max)) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_ARGUMENT, "%s is %.10g; it must be from %.10g to %.10g", option->name, value,
                     option->min, option->max);
}

void waza_options_init(const waza_option_table *table, void *options) {
    memset(options, 0, table->size);
    const waza_option *option;
    for (size_t i = 0; (option = waza_option_at(table, i)); i++) store(option, options, option->fallback);
}

waza_status waza_options_take(const waza_option_table *table, const void *given, void *options, waza_error *err) {
    if (given) memcpy(options, given, table->size);
    else waza_options_init(table, options);
    const waza_option *option;
    for (size_t i = 0; (option = waza_option_at(table, i)); i++)
        if (load(option, options) != option->fallback) WAZA_TRY(check_range(option, load(option, options), err));
    return WAZA_OK;
}

static waza_status refuse_unknown(const waza_option_table *table, const char *name, waza_error *err) {
    char known[600] = "";
    const waza_option *option;
    for (size_t i = 0; (option = waza_option_at(table, i)); i++) waza_list_add(known, sizeof known, option->name);
    return waza_fail(err, WAZA_ERR_ARGUMENT, "there is no option \"%s\"; the options are %s", name, known);
}

waza_status waza_options_set(const waza_option_table *table, void *options, const char *name, const char *text,
                             waza_error *err) {
    const waza_option *option = waza_option_find(table, name);
    if (!option) return refuse_unknown(table, name, err);
    const waza_text typed = waza_text_trim(waza_text_of(text));
    double value = 0;
    if (option->type == WAZA_OPTION_TEXT) {
        *(const char **)((char *)options + option->offset) = text;
    } else if (option->type == WAZA_OPTION_FLAG || option->type == WAZA_OPTION_CHOICE) {
        const char *choices = option->choices ? option->choices : "false|true";
        value = waza_text_choice(typed, choices);
        if (value < 0)
            return waza_fail(err, WAZA_ERR_ARGUMENT, "%s is \"%s\"; it must be one of %s", option->name, text, choices);
    } else {
        const bool whole = option->type == WAZA_OPTION_INTEGER;
        if (!waza_number_parse(typed.at, typed.length, &value) || (whole && value != floor(value)))
            return waza_fail(err, WAZA_ERR_ARGUMENT, "%s is \"%s\"; it must be a %snumber", option->name, text,
                             whole ? "whole " : "");
        WAZA_TRY(check_range(option, value, err));
    }
    store(option, options, value);
    return WAZA_OK;
}

static json_t *value_to_json(const waza_option *option, const void *options) {
    const double value = load(option, options);
    switch (option->type) {
    case WAZA_OPTION_FLAG: return json_boolean(value != 0);
    case WAZA_OPTION_INTEGER: return json_integer((json_int_t)value);
    case WAZA_OPTION_NUMBER: return waza_json_number(value);
    case WAZA_OPTION_CHOICE: return json_stringn(choice_at(option, value).at, choice_at(option, value).length);
    default: return json_pack("s?", *(const char *const *)((const char *)options + option->offset));
    }
}

json_t *waza_options_to_json(const waza_option_table *table, const void *options) {
    json_t *object = json_object();
    const waza_option *option;
    for (size_t i = 0; (option = waza_option_at(table, i)); i++) {
        if (json_object_set_new(object, option->name, value_to_json(option, options)) == 0) continue;
        json_decref(object);
        return NULL;
    }
    return object;
}

waza_status waza_options_set_json(const waza_option_table *table, void *options, const char *name, const json_t *value,
                                  waza_error *err) {
    if (json_is_null(value)) return WAZA_OK;
    char text[WAZA_NUMBER_SIZE + 1] = "";
    if (json_is_number(value)) text[waza_number_format(json_number_value(value), text)] = '\0';
    const char *word = json_is_boolean(value) ? (json_is_true(value) ? "true" : "false") : json_string_value(value);
    return waza_options_set(table, options, name, word ? word : text, err);
}
