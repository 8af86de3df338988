// Steps that several verbs take.
#include "cli/cli.h"

static const waza_option TASK_CHOICE[] = {
    WAZA_TEXT(task_choice, task, "task", "Drive a simulated robot: ur5-reach, or reach with any --robot"),
};
const waza_option_table task_choice_table = WAZA_TABLE(task_choice, TASK_CHOICE, NULL);

waza_status replace_skill(command *c, waza_status status, waza_skill *next) {
    if (status != WAZA_OK) return status;
    waza_skill_destroy(c->skill);
    c->skill = next;
    return WAZA_OK;
}

waza_status set_up_skill(command *c, bool needed, const char *usual_robot) {
    waza_robot_options robot = *(const waza_robot_options *)options_for(c, &waza_robot_table);
    const waza_setup_options *setup = options_for(c, &waza_setup_table);
    waza_motion_info info;
    WAZA_TRY(waza_motion_inspect(c->skill, &info, c->err));
    if (!robot.robot && !info.robot) robot.robot = usual_robot;
    if (needed || first_given(c, &waza_robot_table) || setup->joints || setup->degrees)
        WAZA_TRY(waza_robot_open(&robot, c->skill, &c->monitor, &c->robot, c->err));
    waza_skill *next = NULL;
    const waza_status status = waza_motion_setup(c->skill, c->robot, setup, &c->monitor, &next, c->err);
    return replace_skill(c, status, next);
}

waza_status save_skill(command *c) {
    WAZA_TRY(waza_progress(&c->monitor, "saving", 0, 1, c->err));
    WAZA_TRY(waza_skill_save(c->skill, c->common.output, c->err));
    put_path(c, "output", c->common.output);
    return WAZA_OK;
}

void put_path(command *c, const char *key, const char *path) {
    json_t *name = json_string(path); // NULL for a name that is not UTF-8, which JSON cannot hold
    if (name) waza_json_put(&c->result, key, name);
}

waza_status put_description(command *c, char *text) {
    const int fault = json_object_update_new(c->result, json_loads(text, 0, NULL));
    waza_free(text);
    return fault ? waza_out_of_memory(c->err) : WAZA_OK;
}

waza_status set_up_for_task(command *c, const char *task) {
    const char *usual_robot = NULL;
    WAZA_TRY(waza_task_robot(task, &usual_robot, c->err));
    return set_up_skill(c, true, usual_robot);
}

void put_task_report(command *c, const waza_task_report *report) {
    waza_json_put(&c->result, "episodes", json_integer((json_int_t)report->episodes));
    waza_json_put(&c->result, "success_rate", json_real((double)report->successes / (double)report->episodes));
    waza_json_put(&c->result, "interval", waza_json_numbers(report->interval, 2));
    waza_json_put(&c->result, "duration", json_real(report->duration));
    waza_json_put(&c->result, "marker_error", json_real(report->marker_error));
    waza_json_put(&c->result, "goal_error", json_real(report->goal_error));
}

waza_status blame_file(const command *c, const char *path, waza_status status) {
    const waza_error cause = *c->err;
    return status == WAZA_ERR_INPUT ? waza_fail(c->err, status, "%s: %s", path, cause.message) : status;
}

waza_status quantize_skill(command *c, const waza_arrays *observations, double tolerance) {
    waza_skill *next = NULL;
    waza_quantize_report report;
    const waza_status status =
        waza_policy_quantize(c->skill, observations, tolerance, &c->monitor, &next, &report, c->err);
    WAZA_TRY(replace_skill(c, status, next));
    waza_json_put(&c->result, "int8_error", json_real(report.error));
    waza_json_put(&c->result, "layers",
                  json_pack("{sI sI sI}", "int8", (json_int_t)report.layers[0], "int16", (json_int_t)report.layers[1],
                            "fp32", (json_int_t)report.layers[2]));
    return WAZA_OK;
}
