#include "cli/cli.h"

static waza_status compare(command *c) {
    const waza_option_table *const for_tasks[] = {&waza_task_table, &waza_robot_table, &waza_setup_table};
    for (size_t i = 0; i < WAZA_COUNT(for_tasks); i++) WAZA_TRY(refuse_options(c, for_tasks[i], "needs --task"));
    waza_motion_info info;
    WAZA_TRY(waza_motion_inspect(c->skill, &info, c->err));
    double rmse = 0, *by_channel = WAZA_NEW(&c->arena, double, info.channels);
    if (!by_channel) return waza_out_of_memory(c->err);
    const waza_inputs inputs = {c->words + 1, c->word_count - 1, NULL};
    WAZA_TRY(waza_motion_evaluate(c->skill, &inputs, options_for(c, &waza_recording_table), &c->monitor, &rmse,
                                  by_channel, c->err));
    json_t *channels = json_object();
    for (size_t i = 0; i < info.channels; i++)
        waza_json_put(&channels, waza_motion_channel_at(c->skill, i).name, json_real(by_channel[i]));
    waza_json_put(&c->result, "rmse", json_real(rmse));
    waza_json_put(&c->result, "channel_rmse", channels);
    return WAZA_OK;
}

static waza_status eval(command *c) {
    const char *task = ((const task_choice *)options_for(c, &task_choice_table))->task;
    if ((task != NULL) == (c->word_count > 1))
        return waza_fail(c->err, WAZA_ERR_ARGUMENT, "give either recordings to compare with, or --task");
    WAZA_TRY(waza_skill_load(c->words[0], &c->skill, c->err));
    if (!task) return compare(c);
    WAZA_TRY(refuse_options(c, &waza_recording_table, "is for recordings, not for --task"));
    WAZA_TRY(set_up_for_task(c, task));
    waza_task_report report;
    WAZA_TRY(waza_task_run(task, c->robot, c->skill, options_for(c, &waza_task_table), &c->monitor, &report, c->err));
    put_task_report(c, &report);
    return WAZA_OK;
}

const verb verb_eval = {
    .name = "eval",
    .usage = "SKILL.waza (INPUT... | --task TASK) [options]",
    .summary = "Measure a skill against recordings, or over simulated episodes",
    .example = "reach.waza demos",
    .tables = {&waza_recording_table, &task_choice_table, &waza_task_table, &waza_robot_table, &waza_setup_table},
    .least_words = 1,
    .most_words = SIZE_MAX,
    .run = eval,
};
