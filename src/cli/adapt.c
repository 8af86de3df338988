#include "base/number.h"
#include "base/text.h"
#include "cli/cli.h"

// Each may come many times, so they are read from the arguments, and the struct only keeps the parser's place.
typedef struct via_options {
    const char *last;
} via_options;

static const waza_option OPTIONS[] = {
    WAZA_TEXT(via_options, last, "via",
              "TIME:VALUES to pass. TIME is a fraction, or seconds as 0.7s; _ frees a channel"),
    WAZA_TEXT(via_options, last, "via-velocity", "TIME:VELOCITIES, for each second"),
    WAZA_TEXT(via_options, last, "via-tool", "TIME:x,y,z for the robot's tool, in metres"),
    WAZA_TEXT(via_options, last, "start", "VALUES to start from"),
    WAZA_TEXT(via_options, last, "goal", "VALUES to end at"),
};
static const waza_option_table TABLE = WAZA_TABLE(via_options, OPTIONS, NULL);

static const struct {
    waza_via_kind kind;
    double time; // negative where it is typed
} FORMS[WAZA_COUNT(OPTIONS)] = {{WAZA_VIA_POSITION, -1},
                                {WAZA_VIA_VELOCITY, -1},
                                {WAZA_VIA_TOOL, -1},
                                {WAZA_VIA_POSITION, 0},
                                {WAZA_VIA_POSITION, 1}};

static waza_status parse_via(command *c, const argument *given, size_t form, waza_via *via) {
    *via = (waza_via){.kind = FORMS[form].kind, .time = FORMS[form].time};
    waza_text list = waza_text_of(given->value), time;
    if (via->time < 0) {
        waza_text_next(&list, ':', &time);
        via->in_seconds = time.length && time.at[time.length - 1] == 's';
        time = waza_text_trim((waza_text){time.at, time.length - via->in_seconds});
        if (!list.at || !waza_number_parse(time.at, time.length, &via->time))
            return waza_fail(c->err, WAZA_ERR_ARGUMENT,
                             "--%s \"%s\" must begin with a time and a colon, as in 0.35: or 0.7s:", given->name,
                             given->value);
    }
    double *values = WAZA_NEW(&c->arena, double, list.length + 1);
    bool *skip = WAZA_NEW(&c->arena, bool, list.length + 1);
    if (c->arena.failed) return waza_out_of_memory(c->err);
    via->values = values, via->skip = skip;
    return waza_parse_numbers(given->name, list.at, list.length + 1, values, skip, &via->count, c->err);
}

static waza_status adapt(command *c) {
    if (!first_given(c, &TABLE) && !first_given(c, &waza_robot_table) && !first_given(c, &waza_setup_table))
        return waza_fail(c->err, WAZA_ERR_ARGUMENT,
                         "nothing to change: give --via, --via-tool, --start, --goal, --duration or --robot");
    waza_via *vias = WAZA_NEW(&c->arena, waza_via, c->argument_count);
    if (!vias) return waza_out_of_memory(c->err);
    size_t count = 0;
    bool needs_robot = false;
    for (const argument *given = c->arguments; given < c->arguments + c->argument_count; given++) {
        const waza_option *option = waza_option_find(&TABLE, given->name);
        if (!option) continue;
        WAZA_TRY(parse_via(c, given, (size_t)(option - OPTIONS), &vias[count]));
        needs_robot |= vias[count++].kind == WAZA_VIA_TOOL;
    }
    WAZA_TRY(waza_skill_load(c->words[0], &c->skill, c->err));
    WAZA_TRY(set_up_skill(c, needs_robot, NULL));
    waza_skill *adapted = NULL;
    const waza_status status = waza_motion_adapt(c->skill, vias, count, c->robot, &c->monitor, &adapted, c->err);
    WAZA_TRY(replace_skill(c, status, adapted));
    waza_json_put(&c->result, "via_points", json_integer((json_int_t)count));
    return save_skill(c);
}

const verb verb_adapt = {
    .name = "adapt",
    .usage = "SKILL.waza -o NEW.waza [options]",
    .summary = "Send a motion through via-points, or give it a new start, goal, pace or robot",
    .example = "reach.waza --via 0.35:-0.4,_,1.5,_,_,_ --via-tool 0.7:-0.55,-0.35,0.45 --robot ur5 -o adapted.waza",
    .tables = {&TABLE, &waza_robot_table, &waza_setup_table},
    .least_words = 1,
    .most_words = 1,
    .output = SKILL_OUTPUT,
    .run = adapt,
};
