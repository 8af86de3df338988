#include "cli/cli.h"

static waza_status plot(command *c) {
    if (waza_is_skill_file(c->words[0])) WAZA_TRY(waza_skill_load(c->words[0], &c->skill, c->err));
    const size_t skipped = c->skill != NULL;
    const waza_inputs inputs = {c->words + skipped, c->word_count - skipped, NULL};
    WAZA_TRY(waza_plot(c->skill, inputs.path_count ? &inputs : NULL, options_for(c, &waza_recording_table),
                       c->common.output, &c->monitor, c->err));
    put_path(c, "output", c->common.output);
    return WAZA_OK;
}

const verb verb_plot = {
    .name = "plot",
    .usage = "[SKILL.waza] [INPUT...] -o PICTURE.png|.svg [options]",
    .summary = "Draw a skill, recordings, or the one over the other",
    .example = "reach.waza demos -o reach.png",
    .tables = {&waza_recording_table},
    .least_words = 1,
    .most_words = SIZE_MAX,
    .output = REQUIRED_OUTPUT,
    .run = plot,
};
