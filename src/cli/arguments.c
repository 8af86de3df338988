// Reads the command line against the option tables.
#include "base/text.h"
#include "cli/cli.h"

#include <limits.h>
#include <sys/stat.h>

static const waza_option COMMON_OPTIONS[] = {
    WAZA_TEXT(common_options, output, "output", "What to write; also -o"),
    WAZA_FLAG(common_options, json, "json", "Print the result as one JSON object"),
    WAZA_FLAG(common_options, quiet, "quiet", "Print no notes and no progress"),
    WAZA_INTEGER(common_options, threads, "threads", 0, 1, 1024, "How many to use (one for each core)"),
    WAZA_INTEGER(common_options, seed, "seed", 0, 0, INT_MAX, "The same seed and threads give the same bytes"),
};
static const waza_option_table COMMON_TABLE = WAZA_TABLE(common_options, COMMON_OPTIONS, NULL);

static void add_table(command *c, const waza_option_table *table, void *options) {
    if (!options) return;
    waza_options_init(table, options);
    c->tables[c->table_count] = table;
    c->options[c->table_count++] = options;
}

void *options_for(const command *c, const waza_option_table *table) {
    for (size_t i = 0; i < c->table_count; i++)
        if (c->tables[i] == table) return c->options[i];
    return NULL;
}

const char *first_given(const command *c, const waza_option_table *table) {
    for (const argument *given = c->arguments; given < c->arguments + c->argument_count; given++)
        if (waza_option_find(table, given->name) && !waza_option_find(&COMMON_TABLE, given->name)) return given->name;
    return NULL;
}

waza_status refuse_options(const command *c, const waza_option_table *table, const char *reason) {
    const char *name = first_given(c, table);
    return name ? waza_fail(c->err, WAZA_ERR_ARGUMENT, "--%s %s", name, reason) : WAZA_OK;
}

static waza_status refuse_unknown(const command *c, const char *name) {
    const waza_option *option;
    for (size_t t = 0; t < c->table_count; t++)
        for (size_t i = 0; (option = waza_option_at(c->tables[t], i)); i++)
            if (waza_is_misspelling(name, option->name))
                return waza_fail(c->err, WAZA_ERR_ARGUMENT, "there is no option --%s; did you mean --%s?", name,
                                 option->name);
    return waza_fail(c->err, WAZA_ERR_ARGUMENT, "there is no option --%s here; see waza %s --help", name,
                     c->verb->name);
}

// Takes "--name value", "--name=value" or "-o value" from `*argv`, for every table that has that name.
static waza_status take_option(command *c, char ***argv) {
    const char *typed = **argv, *start = strcmp(typed, "-o") == 0 ? "output" : typed + strspn(typed, "-");
    const size_t length = strcspn(start, "=");
    const char *name = waza_arena_text(&c->arena, start, length), *value = start[length] ? start + length + 1 : NULL;
    if (!name) return waza_out_of_memory(c->err);
    const waza_option *found = NULL;
    for (size_t t = 0; t < c->table_count; t++) {
        const waza_option *option = waza_option_find(c->tables[t], name);
        if (!option) continue;
        if (!value) value = option->type == WAZA_OPTION_FLAG ? "true" : *++*argv;
        if (!value) return waza_fail(c->err, WAZA_ERR_ARGUMENT, "%s needs a value", typed);
        WAZA_TRY(waza_options_set(c->tables[t], c->options[t], name, value, c->err));
        found = option;
    }
    if (!found) return refuse_unknown(c, name);
    c->arguments[c->argument_count++] = (argument){found->name, value};
    return WAZA_OK;
}

static waza_status take_word(command *c, const char *word) {
    if (!c->verb->takes_method || c->method) {
        c->words[c->word_count++] = word;
        return WAZA_OK;
    }
    WAZA_TRY(waza_method_find(word, &c->method, c->err));
    if (!c->method->options) return waza_learn(word, NULL, NULL, NULL, &c->skill, c->err); // which says why not
    add_table(c, c->method->options, waza_arena_alloc(&c->arena, 1, c->method->options->size));
    return c->arena.failed ? waza_out_of_memory(c->err) : WAZA_OK;
}

// A slip such as `-o demos/*.csv` must not cost a recording, nor `run S.waza -o S.waza` a skill.
static waza_status protect_inputs(const command *c, const char *output, bool writes_skill) {
    struct stat written, read;
    if (!output || stat(output, &written) != 0 || !S_ISREG(written.st_mode)) return WAZA_OK;
    const bool holds_skill = waza_is_skill_file(output);
    bool precious = writes_skill ? waza_ends_with(output, ".csv") || waza_ends_with(output, ".tsv") : holds_skill;
    for (size_t i = 0; i < c->word_count; i++)
        if (stat(c->words[i], &read) == 0 && read.st_dev == written.st_dev && read.st_ino == written.st_ino)
            precious = true;
    if (!precious || (writes_skill && holds_skill)) return WAZA_OK;
    return waza_fail(c->err, WAZA_ERR_ARGUMENT, "%s holds %s, which this would replace; choose another name", output,
                     holds_skill ? "a skill" : "a recording");
}

static waza_status check_usage(const command *c) {
    const verb *v = c->verb;
    if (c->word_count < v->least_words || c->word_count > v->most_words ||
        (v->output >= REQUIRED_OUTPUT && !c->common.output))
        return waza_fail(c->err, WAZA_ERR_ARGUMENT, "usage: waza %s %s", v->name, v->usage);
    if (v->output == NO_OUTPUT && c->common.output)
        return waza_fail(c->err, WAZA_ERR_ARGUMENT, "%s writes no file, so it takes no -o", v->name);
    const waza_task_options *task = options_for(c, &waza_task_table);
    WAZA_TRY(protect_inputs(c, task ? task->record : NULL, false));
    return protect_inputs(c, c->common.output, v->output == SKILL_OUTPUT);
}

waza_status parse_arguments(command *c, int argc, char **argv, bool *help) {
    add_table(c, &COMMON_TABLE, &c->common);
    for (size_t t = 0; t < MAX_TABLES && c->verb->tables[t]; t++)
        add_table(c, c->verb->tables[t], waza_arena_alloc(&c->arena, 1, c->verb->tables[t]->size));
    c->words = WAZA_NEW(&c->arena, const char *, (size_t)argc);
    c->arguments = WAZA_NEW(&c->arena, argument, (size_t)argc);
    if (c->arena.failed) return waza_out_of_memory(c->err);
    for (bool options_ended = false; *argv; argv++) {
        if (options_ended || **argv != '-' || !(*argv)[1]) WAZA_TRY(take_word(c, *argv));
        else if (strcmp(*argv, "--") == 0) options_ended = true;
        else if (strcmp(*argv, "--help") == 0 || strcmp(*argv, "-h") == 0) *help = true;
        else WAZA_TRY(take_option(c, &argv));
    }
    return *help ? WAZA_OK : check_usage(c);
}
