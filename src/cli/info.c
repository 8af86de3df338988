#include "base/text.h"
#include "cli/cli.h"

#include <unistd.h>

static bool names_robot(const char *word) {
    const bool builtin = waza_text_choice(waza_text_of(word), "ur5|ur5e") >= 0 && access(word, F_OK) != 0;
    return builtin || waza_ends_with(word, ".urdf") || waza_ends_with(word, ".xml") || waza_ends_with(word, ".mjcf");
}

static waza_status describe(command *c, char **text) {
    const char *first = c->words[0];
    const bool is_skill = waza_is_skill_file(first);
    if (is_skill || names_robot(first)) {
        WAZA_TRY(refuse_options(c, &waza_recording_table, "is for recordings"));
        if (c->word_count > 1) return waza_fail(c->err, WAZA_ERR_ARGUMENT, "give one skill or robot at a time");
        WAZA_TRY(is_skill
                     ? waza_skill_load(first, &c->skill, c->err)
                     : waza_robot_open(&(waza_robot_options){.robot = first}, NULL, &c->monitor, &c->robot, c->err));
        return is_skill ? waza_skill_describe(c->skill, text, c->err) : waza_robot_describe(c->robot, text, c->err);
    }
    waza_demos *demos = NULL;
    WAZA_TRY(
        waza_demos_read(c->words, c->word_count, options_for(c, &waza_recording_table), &c->monitor, &demos, c->err));
    const waza_status status = waza_demos_describe(demos, text, c->err);
    waza_demos_destroy(demos);
    return status;
}

static waza_status info(command *c) {
    char *text = NULL;
    WAZA_TRY(describe(c, &text));
    return put_description(c, text);
}

const verb verb_info = {
    .name = "info",
    .usage = "PATH... [options]",
    .summary = "Tell what a skill, a checkpoint, a robot or recordings hold, and what is wrong with them",
    .example = "demos",
    .tables = {&waza_recording_table},
    .least_words = 1,
    .most_words = SIZE_MAX,
    .run = info,
};
