#include "cli/cli.h"

static waza_status write_path(command *c) {
    const waza_path_options *options = options_for(c, &waza_path_table);
    size_t samples = 0;
    double duration = 0;
    WAZA_TRY(waza_motion_schedule(c->skill, options, &samples, &duration, c->err));
    WAZA_TRY(
        waza_motion_write(c->skill, options, c->common.output ? c->common.output : "/dev/stdout", &c->monitor, c->err));
    if (!c->common.output) return WAZA_OK;
    waza_json_put(&c->result, "samples", json_integer((json_int_t)samples));
    waza_json_put(&c->result, "duration", json_real(duration));
    put_path(c, "output", c->common.output);
    return WAZA_OK;
}

static waza_status drive(command *c, const char *task) {
    if (!c->common.output) WAZA_TRY(refuse_options(c, &waza_path_table, "shapes the CSV file, so it needs -o"));
    WAZA_TRY(set_up_for_task(c, task));
    waza_task_options *options = options_for(c, &waza_task_table);
    if (options->episodes == 0) options->episodes = 1;
    waza_task_report report;
    WAZA_TRY(waza_task_run(task, c->robot, c->skill, options, &c->monitor, &report, c->err));
    c->failed = report.successes < report.episodes;
    waza_json_put(&c->result, "status", json_string(c->failed ? "failure" : "success"));
    waza_json_put(&c->result, "duration", json_real(report.duration));
    waza_json_put(&c->result, "marker_error", json_real(report.marker_error));
    waza_json_put(&c->result, "goal_error", json_real(report.goal_error));
    return c->common.output ? write_path(c) : WAZA_OK;
}

static waza_status run(command *c) {
    const char *task = ((const task_choice *)options_for(c, &task_choice_table))->task;
    WAZA_TRY(waza_skill_load(c->words[0], &c->skill, c->err));
    if (task) return drive(c, task);
    WAZA_TRY(refuse_options(c, &waza_task_table, "needs --task"));
    if (c->common.json && !c->common.output)
        return waza_fail(c->err, WAZA_ERR_ARGUMENT, "--json needs -o, or the path would be mixed into it");
    WAZA_TRY(set_up_skill(c, false, NULL));
    return write_path(c);
}

const verb verb_run = {
    .name = "run",
    .usage = "SKILL.waza [-o PATH.csv] [--task TASK] [options]",
    .summary = "Write a motion as CSV (to standard output without -o), or drive it in simulation",
    .example = "reach.waza --rate 125 --robot ur5 -o path.csv",
    .tables = {&waza_path_table, &waza_robot_table, &waza_setup_table, &task_choice_table, &waza_task_table},
    .least_words = 1,
    .most_words = 1,
    .output = OPTIONAL_OUTPUT,
    .run = run,
};
