#include "cli/cli.h"

static waza_status learn(command *c) {
    const waza_inputs inputs = {c->words, c->word_count, NULL};
    WAZA_TRY(waza_learn(c->method->name, &inputs, options_for(c, c->method->options), &c->monitor, &c->skill, c->err));
    if (first_given(c, &waza_robot_table) || first_given(c, &waza_setup_table)) WAZA_TRY(set_up_skill(c, false, NULL));
    WAZA_TRY(waza_motion_check(c->skill, c->err));
    char *text = NULL;
    WAZA_TRY(waza_skill_describe(c->skill, &text, c->err));
    WAZA_TRY(put_description(c, text));
    // People get the gist; `waza info` has the rest.
    const char *const details[] = {"kind", "family", "options", "digest"};
    for (size_t i = 0; !c->common.json && i < WAZA_COUNT(details); i++) json_object_del(c->result, details[i]);
    return save_skill(c);
}

const verb verb_learn = {
    .name = "learn",
    .usage = "METHOD INPUT... -o SKILL.waza [options]",
    .summary = "Learn a skill from files, or folders of them",
    .example = "promp demos -o reach.waza",
    .tables = {&waza_robot_table, &waza_setup_table},
    .takes_method = true,
    .least_words = 1,
    .most_words = SIZE_MAX,
    .output = SKILL_OUTPUT,
    .run = learn,
};
