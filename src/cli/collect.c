#include "cli/cli.h"

static waza_status collect(command *c) {
    waza_robot_options *robot = options_for(c, &waza_robot_table);
    const char *task = c->words[0], *usual_robot = NULL;
    WAZA_TRY(waza_task_robot(task, &usual_robot, c->err));
    if (!robot->robot) robot->robot = usual_robot;
    WAZA_TRY(waza_robot_open(robot, NULL, &c->monitor, &c->robot, c->err));
    waza_task_report report;
    WAZA_TRY(waza_task_collect(task, c->robot, options_for(c, &waza_task_table), c->common.output, &c->monitor, &report,
                               c->err));
    put_task_report(c, &report);
    put_path(c, "output", c->common.output);
    return WAZA_OK;
}

const verb verb_collect = {
    .name = "collect",
    .usage = "TASK -o FOLDER [options]",
    .summary = "Record a simulated expert's demonstrations",
    .example = "ur5-reach --episodes 10 -o demos",
    .tables = {&waza_task_table, &waza_robot_table},
    .least_words = 1,
    .most_words = 1,
    .output = REQUIRED_OUTPUT,
    .run = collect,
};
