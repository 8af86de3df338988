#include "base/text.h"
#include "cli/cli.h"

#include <signal.h>

enum { EXIT_DONE, EXIT_WORK_FAILED, EXIT_BAD_INPUT };

static const verb *const VERBS[] = {&verb_collect, &verb_learn, &verb_adapt,   &verb_refine,  &verb_run,  &verb_eval,
                                    &verb_info,    &verb_plot,  &verb_predict, &verb_convert, &verb_bench};

static int exit_status(waza_status status) {
    if (status == WAZA_OK) return EXIT_DONE;
    return status == WAZA_ERR_ARGUMENT || status == WAZA_ERR_INPUT || status == WAZA_ERR_IO ? EXIT_BAD_INPUT
                                                                                            : EXIT_WORK_FAILED;
}

static waza_status carry_out(command *c, int argc, char **argv) {
    bool help = false;
    WAZA_TRY(parse_arguments(c, argc, argv, &help));
    if (help) {
        print_help(c);
        return WAZA_OK;
    }
    if (c->common.threads) waza_set_threads(c->common.threads);
    c->monitor = open_terminal(c->common.quiet);
    WAZA_TRY(c->verb->run(c));
    clear_progress();
    if (c->common.json) waza_json_put(&c->result, "notes", take_notes());
    if (!c->result) return waza_fail(c->err, WAZA_ERR_MEMORY, "the work is done, but its result could not be printed");
    print_result(c->result, c->common.json);
    return fflush(stdout) == 0 ? WAZA_OK : waza_fail(c->err, WAZA_ERR_IO, "cannot write the result");
}

static int run_verb(const verb *chosen, int argc, char **argv) {
    waza_error err = {0};
    command c = {.verb = chosen, .result = json_object(), .err = &err};
    const waza_status status = carry_out(&c, argc, argv);
    char lead[32];
    snprintf(lead, sizeof lead, "waza %s: ", chosen->name);
    if (status != WAZA_OK) print_message(lead, caught_signal() ? "stopped" : err.message);
    json_decref(take_notes());
    json_decref(c.result);
    waza_skill_destroy(c.skill);
    waza_robot_close(c.robot);
    waza_arrays_destroy(c.arrays);
    waza_predictor_destroy(c.predictor);
    waza_controller_destroy(c.controller);
    waza_arena_release(&c.arena);
    // Dying by the signal itself lets a shell loop that runs waza stop too.
    if (status == WAZA_ERR_CANCELLED || caught_signal()) {
        const int number = caught_signal() ? caught_signal() : SIGINT;
        signal(number, SIG_DFL);
        raise(number);
    }
    return status == WAZA_OK && c.failed ? EXIT_WORK_FAILED : exit_status(status);
}

int main(int argc, char **argv) {
    const char *word = argc > 1 ? argv[1] : "";
    const bool wants_help = waza_text_choice(waza_text_of(word), "--help|-h|help") >= 0;
    if (wants_help && argc > 2) word = argv[2];
    for (size_t i = 0; i < WAZA_COUNT(VERBS); i++)
        if (strcmp(word, VERBS[i]->name) == 0)
            return wants_help ? run_verb(VERBS[i], 1, (char *[]){"--help", NULL})
                              : run_verb(VERBS[i], argc - 2, argv + 2);
    if (strcmp(word, "--version") == 0) {
        printf("waza %s\n", waza_version());
        return EXIT_DONE;
    }
    if (wants_help || argc == 1) {
        print_overview(wants_help ? stdout : stderr, VERBS, WAZA_COUNT(VERBS));
        return wants_help ? EXIT_DONE : EXIT_BAD_INPUT;
    }
    const char *advice = "--help";
    for (size_t i = 0; i < WAZA_COUNT(VERBS); i++)
        if (waza_is_misspelling(word, VERBS[i]->name)) advice = VERBS[i]->name;
    fprintf(stderr, "waza: there is no verb \"%s\"; try waza %s\n", word, advice);
    return EXIT_BAD_INPUT;
}
