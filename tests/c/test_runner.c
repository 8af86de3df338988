// Joins controllers to a world written as a user would write one.
#include "support.h"

typedef struct ideal_robot {
    waza_world world;
    waza_channel channels[CHANNELS];
    double position[CHANNELS];
    int commands;
} ideal_robot;

static waza_status reset(waza_world *world, uint64_t seed, waza_error *err) {
    (void)seed, (void)err;
    memcpy(((ideal_robot *)world)->position, (double[CHANNELS]){0, 0, 1}, sizeof(double[CHANNELS]));
    return WAZA_OK;
}

static waza_status observe(waza_world *world, double *observation, waza_error *err) {
    (void)err;
    memcpy(observation, ((ideal_robot *)world)->position, sizeof(double[CHANNELS]));
    return WAZA_OK;
}

static waza_status act(waza_world *world, const double *action, waza_error *err) {
    (void)err;
    ideal_robot *robot = (ideal_robot *)world;
    memcpy(robot->position, action, sizeof robot->position);
    robot->commands++;
    return WAZA_OK;
}

typedef struct rig {
    ideal_robot robot;
    waza_controller *controller;
    waza_episode_result result;
    waza_error err;
} rig;

static int open_rig(void **state) {
    static rig r;
    const waza_ports ports = {r.robot.channels, r.robot.channels, CHANNELS, CHANNELS, WAZA_COMMAND_POSITION, 100};
    r = (rig){.robot.world = {ports, reset, observe, act, NULL}};
    for (int c = 0; c < CHANNELS; c++) r.robot.channels[c] = (waza_channel){example_demos()->names[c], "", 1};
    waza_skill *skill = example_skill("dmp", NULL);
    const waza_status status = waza_skill_controller(skill, 100, &r.controller, NULL);
    waza_skill_destroy(skill); // the controller keeps what it needs
    *state = &r;
    return (int)status;
}

static int close_rig(void **state) {
    waza_controller_destroy(((rig *)*state)->controller);
    return 0;
}

static waza_status run(rig *r, waza_controller *controller, double timeout) {
    return waza_run(controller, &r->robot.world, &(waza_episode){.timeout = timeout}, NULL, &r->result, &r->err);
}

static void runs_to_the_goal_or_times_out(void **state) {
    rig *r = *state;
    ASSERT_OK(run(r, r->controller, 10));
    assert_int_equal(r->result.state, WAZA_SUCCESS);
    ASSERT_NEAR(r->result.duration, 2, 0.011);
    ASSERT_NEAR(r->robot.position[0], 1, 1e-9);
    ASSERT_OK(run(r, r->controller, 1));
    assert_int_equal(r->result.state, WAZA_FAILURE);
}

static void assert_refused(rig *r, const char *cause) {
    assert_int_equal(run(r, r->controller, 10), WAZA_ERR_ARGUMENT);
    assert_non_null(strstr(r->err.message, cause));
    assert_int_equal(r->robot.commands, 0);
}

static void ports_that_differ_move_nothing(void **state) {
    rig *r = *state;
    r->robot.channels[1].name = "elbow";
    assert_refused(r, "elbow");
    r->robot.world.ports.observation_count--;
    assert_refused(r, "6");
    r->robot.world.ports.rate = 125;
    assert_refused(r, "125 Hz");
    r->robot.world.ports.command = WAZA_COMMAND_VELOCITY;
    assert_refused(r, "velocities");
}

static waza_status step_badly(waza_controller *self, double time, const double *observation, double *action,
                              waza_run_state *state, waza_error *err) {
    (void)self, (void)observation, (void)err;
    action[1] = time < 0.025 ? 0 : NAN;
    *state = WAZA_RUNNING;
    return WAZA_OK;
}

static void a_nan_never_reaches_the_world(void **state) {
    rig *r = *state;
    waza_controller faulty = {.ports = r->robot.world.ports, .step = step_badly};
    assert_int_equal(run(r, &faulty, 10), WAZA_ERR_INFEASIBLE);
    assert_int_equal(r->robot.commands, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(runs_to_the_goal_or_times_out, open_rig, close_rig),
        cmocka_unit_test_setup_teardown(ports_that_differ_move_nothing, open_rig, close_rig),
        cmocka_unit_test_setup_teardown(a_nan_never_reaches_the_world, open_rig, close_rig),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
