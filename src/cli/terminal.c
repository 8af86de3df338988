// All that the command prints while it works, and afterwards.
#include "cli/cli.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };
static const double FIRST_BAR = 0.3, BETWEEN_BARS = 0.1; // s

static volatile sig_atomic_t signal_number;
static struct {
    bool quiet, shows_bar, bar_drawn;
    double next_bar;
    json_t *notes;
} terminal;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void on_signal(int number) {
    signal_number = number;
}

int caught_signal(void) {
    return signal_number;
}

void clear_progress(void) {
    if (terminal.bar_drawn) fputs("\r\033[K", stderr);
    terminal.bar_drawn = false;
}

static bool on_progress(void *user, const char *stage, size_t done, size_t total) {
    (void)user;
    if (terminal.shows_bar && total > 0 && done <= total && seconds_now() >= terminal.next_bar) {
        const int filled = (int)(BAR_WIDTH * done / total);
        fprintf(stderr, "\r%s [%.*s%*s] %zu/%zu\033[K", stage, filled, "##############################",
                BAR_WIDTH - filled, "", done, total);
        fflush(stderr);
        terminal.bar_drawn = true, terminal.next_bar = seconds_now() + BETWEEN_BARS;
    }
    return !signal_number;
}

void print_message(const char *lead, const char *text) {
    clear_progress();
    fputs(lead, stderr);
    // Messages quote users' files, whose control characters must not reach the terminal.
    for (; *text; text++) fputc((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text, stderr);
    fputc('\n', stderr);
}

static void on_note(void *user, const char *text) {
    (void)user;
    json_array_append_new(terminal.notes, json_string(text));
    if (!terminal.quiet) print_message("note: ", text);
}

waza_monitor open_terminal(bool quiet) {
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    terminal.quiet = quiet, terminal.shows_bar = !quiet && isatty(STDERR_FILENO);
    terminal.next_bar = seconds_now() + FIRST_BAR;
    terminal.notes = json_array();
    const int stoppers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < WAZA_COUNT(stoppers); i++) {
        struct sigaction before;
        sigaction(stoppers[i], &(struct sigaction){.sa_handler = on_signal}, &before);
        if (before.sa_handler == SIG_IGN && stoppers[i] == SIGHUP) sigaction(SIGHUP, &before, NULL); // under nohup
    }
    signal(SIGXFSZ, SIG_IGN); // so that a file size limit is an error, which cleans up
    return (waza_monitor){on_progress, on_note, NULL};
}

json_t *take_notes(void) {
    json_t *notes = terminal.notes;
    terminal.notes = NULL;
    return notes;
}

static void print_value(json_t *value);

static void print_members(json_t *object) {
    const char *key = NULL, *separator = "";
    json_t *member = NULL;
    json_object_foreach(object, key, member) {
        if (json_is_null(member)) continue;
        const bool nested = json_is_object(member) || json_is_array(member);
        printf("%s%s %s", separator, key, nested ? "(" : "");
        print_value(member);
        if (nested) putchar(')');
        separator = ", ";
    }
}

static void print_value(json_t *value) {
    json_t *member = NULL;
    size_t index = 0;
    if (json_is_object(value)) {
        print_members(value);
    } else if (json_is_array(value)) {
        json_array_foreach(value, index, member) {
            if (index) printf(json_is_array(member) ? "; " : ", ");
            print_value(member);
        }
    } else if (json_is_string(value)) {
        for (const char *c = json_string_value(value); *c; c++) putchar((unsigned char)*c < ' ' ? '?' : *c);
    } else if (json_is_number(value)) {
        printf(json_is_integer(value) ? "%.0f" : "%.6g", json_number_value(value));
    } else {
        printf("%s", json_is_null(value) ? "none" : json_is_true(value) ? "yes" : "no");
    }
}

void print_result(json_t *result, bool as_json) {
    if (as_json) {
        json_dumpf(result, stdout, 0);
        putchar('\n');
        return;
    }
    const char *key = NULL;
    json_t *value = NULL, *item = NULL;
    size_t index = 0;
    json_object_foreach(result, key, value) {
        if (json_is_array(value) && json_array_size(value) == 0) continue;
        printf("%s:", key);
        if (json_is_object(json_array_get(value, 0)) || json_is_array(json_array_get(value, 0))) {
            json_array_foreach(value, index, item) {
                printf("\n  ");
                print_value(item);
            }
        } else {
            putchar(' ');
            print_value(value);
        }
        putchar('\n');
    }
}
