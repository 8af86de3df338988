// What the verbs share.
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "base/options.h"

#include <stdio.h>
#include <waza/plot.h>
#include <waza/policy.h>
#include <waza/sim.h>

enum { MAX_TABLES = 5 };

typedef struct common_options {
    const char *output;
    bool json, quiet;
    int threads, seed;
} common_options;

// An option as it was typed.
typedef struct argument {
    const char *name, *value;
} argument;

// One call of the command. What it holds is released after the verb returns.
typedef struct command {
    const struct verb *verb;
    const waza_method_info *method; // for a verb that takes one
    common_options common;
    const waza_option_table *tables[MAX_TABLES + 2]; // the common one, the verb's, the method's
    void *options[MAX_TABLES + 2];
    size_t table_count;
    const char **words; // the arguments that are no options
    size_t word_count;
    argument *arguments;
    size_t argument_count;

    waza_monitor monitor;
    waza_skill *skill;
    waza_robot *robot;
    waza_arrays *arrays;
    waza_predictor *predictor;
    waza_controller *controller;
    json_t *result; // NULL once building it ran out of memory
    bool failed;    // the work ran, and did not succeed
    waza_arena arena;
    waza_error *err;
} command;

typedef enum output_need { NO_OUTPUT, OPTIONAL_OUTPUT, REQUIRED_OUTPUT, SKILL_OUTPUT } output_need;

typedef struct verb {
    const char *name, *usage, *summary, *example;
    const waza_option_table *tables[MAX_TABLES];
    bool takes_method;
    size_t least_words, most_words;
    output_need output;
    waza_status (*run)(command *c);
} verb;

extern const verb verb_collect, verb_learn, verb_adapt, verb_refine, verb_run, verb_eval, verb_info, verb_plot,
    verb_predict, verb_convert, verb_bench;

// arguments.c. `argv` starts after the verb. With --help among them, `*help` is set and nothing else is checked.
waza_status parse_arguments(command *c, int argc, char **argv, bool *help);
// The struct that was filled in for `table`.
void *options_for(const command *c, const waza_option_table *table);
// The name of the first typed option that belongs to `table`, or NULL. `--seed` belongs to every verb.
const char *first_given(const command *c, const waza_option_table *table);
waza_status refuse_options(const command *c, const waza_option_table *table, const char *reason);

// help.c
void print_overview(FILE *stream, const verb *const *verbs, size_t count);
void print_help(const command *c);

// terminal.c. Notes and a progress bar on standard error; Ctrl-C stops the work at its next report of progress.
waza_monitor open_terminal(bool quiet);
void clear_progress(void);
json_t *take_notes(void);
int caught_signal(void);
double seconds_now(void);
void print_message(const char *lead, const char *text);
void print_result(json_t *result, bool as_json);

// steps.c
// Replaces the command's skill if `status` is WAZA_OK, which it returns.
waza_status replace_skill(command *c, waza_status status, waza_skill *next);
// Applies the robot and setup options. The robot that the skill remembers is opened only where it is `needed`.
waza_status set_up_skill(command *c, bool needed, const char *usual_robot);
waza_status save_skill(command *c);
waza_status set_up_for_task(command *c, const char *task);
// Names `path` in the message of bad input, and returns `status`.
waza_status blame_file(const command *c, const char *path, waza_status status);
waza_status quantize_skill(command *c, const waza_arrays *observations, double tolerance);
// These add to the result; the first takes a JSON object's text, and frees it.
waza_status put_description(command *c, char *text);
void put_path(command *c, const char *key, const char *path);
void put_task_report(command *c, const waza_task_report *report);

typedef struct task_choice {
    const char *task;
} task_choice;
extern const waza_option_table task_choice_table;
