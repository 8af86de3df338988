#include "base/text.h"
#include "cli/cli.h"

typedef struct convert_options {
    const char *int8;
    double tolerance;
} convert_options;

static const waza_option OPTIONS[] = {
    WAZA_TEXT(convert_options, int8, "int8",
              "Calibrate for integer arithmetic, on this safetensors file's batch of observations"),
    WAZA_NUMBER(convert_options, tolerance, "tolerance", 0.01, 1e-6, 1,
                "The error that --int8 may cause, as a share of each action's spread"),
};
static const waza_option_table TABLE = WAZA_TABLE(convert_options, OPTIONS, NULL);

static waza_status convert(command *c) {
    const convert_options *options = options_for(c, &TABLE);
    const bool to_skill = waza_ends_with(c->common.output, ".waza");
    if (!to_skill) WAZA_TRY(refuse_options(c, &TABLE, "needs a .waza file to write"));
    if (!options->int8) WAZA_TRY(refuse_options(c, &TABLE, "needs --int8"));
    WAZA_TRY(waza_skill_load(c->words[0], &c->skill, c->err));
    if (options->int8) {
        WAZA_TRY(waza_arrays_read(options->int8, &c->arrays, c->err));
        WAZA_TRY(blame_file(c, options->int8, quantize_skill(c, c->arrays, options->tolerance)));
    }
    if (to_skill) return save_skill(c);
    WAZA_TRY(waza_policy_export(c->skill, c->common.output, c->err));
    put_path(c, "output", c->common.output);
    return WAZA_OK;
}

const verb verb_convert = {
    .name = "convert",
    .usage = "POLICY -o (SKILL.waza | FOLDER) [options]",
    .summary = "Turn a LeRobot checkpoint into a skill file, or back; or calibrate a policy for int8",
    .example = "pretrained_model --int8 frames.safetensors -o fast.waza",
    .tables = {&TABLE},
    .least_words = 1,
    .most_words = 1,
    .output = SKILL_OUTPUT,
    .run = convert,
};
