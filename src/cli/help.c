// Help, from the tables of verbs, methods and options.
#include "cli/cli.h"

#include <string.h>

void print_overview(FILE *stream, const verb *const *verbs, size_t count) {
    fprintf(stream, "waza teaches a robot a skill from a few demonstrations.\n\nusage: waza VERB ...\n\n");
    for (size_t i = 0; i < count; i++) fprintf(stream, "  %-9s %s\n", verbs[i]->name, verbs[i]->summary);
    fprintf(stream, "\nwaza VERB --help gives its options; waza --version gives the version.\n");
}

static void print_option(const waza_option *option) {
    static const char *const VALUES[] = {"", " N", " X", " ", " TEXT"};
    const int width = printf("  --%s%s%s", option->name, VALUES[option->type], option->choices ? option->choices : "");
    if (width > 26) printf("\n");
    printf("%*s%s", width > 26 ? 28 : 28 - width, "", option->help);
    if (option->fallback != 0) printf(" (%g)", option->fallback);
    printf("\n");
}

static void print_table(const waza_option_table *table) {
    const waza_option *option;
    for (size_t i = 0; (option = waza_option_at(table, i)); i++) print_option(option);
}

// The common options come last, less those that the verb has explained better or cannot use.
static void print_options(const command *c) {
    printf("\noptions:\n");
    const size_t end = c->table_count - (c->method != NULL);
    if (c->method) print_table(c->method->options);
    for (size_t t = 1; t < end; t++) print_table(c->tables[t]);
    for (const waza_option *option = c->tables[0]->options; option < c->tables[0]->options + c->tables[0]->count;
         option++) {
        bool wanted = c->verb->output != NO_OUTPUT || strcmp(option->name, "output") != 0;
        for (size_t t = 1; t < c->table_count; t++) wanted = wanted && !waza_option_find(c->tables[t], option->name);
        if (wanted) print_option(option);
    }
}

void print_help(const command *c) {
    printf("usage: waza %s %s\n\n%s.\n", c->verb->name, c->verb->usage,
           c->method ? c->method->summary : c->verb->summary);
    if (c->verb->takes_method && !c->method) {
        printf("\nmethods (waza %s METHOD --help adds their own options):\n", c->verb->name);
        for (size_t i = 0; waza_method_at(i); i++)
            if (waza_method_at(i)->options) printf("  %-9s %s\n", waza_method_at(i)->name, waza_method_at(i)->summary);
    }
    print_options(c);
    printf("\nexample:\n  waza %s %s\n", c->verb->name, c->verb->example);
}
