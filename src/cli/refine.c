#include "base/text.h"
#include "cli/cli.h"

#include <math.h>

typedef struct obstacle_options {
    const char *last;
} obstacle_options;

static const waza_option OPTIONS[] = {
    WAZA_TEXT(obstacle_options, last, "obstacle",
              "A sphere to keep out of: x,y,z,radius (x,y,radius for a flat path); may be repeated"),
};
static const waza_option_table TABLE = WAZA_TABLE(obstacle_options, OPTIONS, NULL);

static waza_status parse_obstacles(command *c, waza_refine_options *options) {
    waza_sphere *spheres = WAZA_NEW(&c->arena, waza_sphere, c->argument_count);
    if (!spheres) return waza_out_of_memory(c->err);
    options->obstacles = spheres;
    for (const argument *given = c->arguments; given < c->arguments + c->argument_count; given++) {
        if (!waza_option_find(&TABLE, given->name)) continue;
        double v[4];
        size_t count = 0;
        WAZA_TRY(waza_parse_numbers(given->name, given->value, 4, v, NULL, &count, c->err));
        if (count < 3) return waza_fail(c->err, WAZA_ERR_ARGUMENT, "--obstacle needs x,y,z,radius");
        spheres[options->obstacle_count++] = (waza_sphere){{v[0], v[1], count == 4 ? v[2] : NAN}, v[count - 1]};
    }
    return WAZA_OK;
}

static waza_status refine(command *c) {
    static const char *const SOLVERS[] = {
        [WAZA_SOLVER_QP] = "qp", [WAZA_SOLVER_PI2] = "pi2", [WAZA_SOLVER_PAPER] = "paper"};
    waza_refine_options *options = options_for(c, &waza_refine_table);
    waza_motion_info info;
    WAZA_TRY(parse_obstacles(c, options));
    WAZA_TRY(waza_skill_load(c->words[0], &c->skill, c->err));
    WAZA_TRY(waza_motion_inspect(c->skill, &info, c->err));
    WAZA_TRY(set_up_skill(c, info.robot && (options->cost != WAZA_COST_SMOOTH || options->obstacle_count), NULL));
    waza_skill *refined = NULL;
    waza_refine_report report;
    const waza_status status = waza_motion_refine(c->skill, c->robot, options, &c->monitor, &refined, &report, c->err);
    WAZA_TRY(replace_skill(c, status, refined));
    waza_json_put(&c->result, "cost_before", json_real(report.cost_before));
    waza_json_put(&c->result, "cost_after", json_real(report.cost_after));
    waza_json_put(&c->result, "iterations", json_integer(report.iterations));
    waza_json_put(&c->result, "via_error", json_real(report.via_error));
    waza_json_put(&c->result, "solver", json_string(SOLVERS[report.solver]));
    return save_skill(c);
}

const verb verb_refine = {
    .name = "refine",
    .usage = "SKILL.waza -o NEW.waza [options]",
    .summary = "Lower a motion's cost, while its via-points hold and its limits are met",
    .example = "reach.waza --cost torque --robot ur5 -o refined.waza",
    .tables = {&waza_refine_table, &TABLE, &waza_robot_table, &waza_setup_table},
    .least_words = 1,
    .most_words = 1,
    .output = SKILL_OUTPUT,
    .run = refine,
};
