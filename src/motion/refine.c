// Chooses a solver for a cost, runs it, and makes sure of its result.
#include "base/json.h"
#include "base/linalg.h"
#include "base/options.h"
#include "motion/limits.h"
#include "motion/posterior.h"
#include "motion/search.h"

#include <limits.h>
#include <string.h>

#define DEFAULT_STAY 0.1

static const waza_option OPTIONS[] = {
    WAZA_CHOICE(waza_refine_options, cost, "cost", "smooth|energy|torque|custom",
                "What to lower; custom is a callback in C or Python"),
    WAZA_NUMBER(waza_refine_options, stay, "stay", DEFAULT_STAY, 0, 1e6,
                "How strongly the path keeps to the demonstrations"),
    WAZA_CHOICE(waza_refine_options, solver, "solver", "auto|qp|pi2|paper",
                "auto is qp for a quadratic cost and pi2 for any other"),
    WAZA_CHOICE(waza_refine_options, exploration, "exploration", "auto|plain|kcca|covariance",
                "What steers PI²'s noise"),
    WAZA_INTEGER(waza_refine_options, iterations, "iterations", 0, 1, 1e6,
                 "Of PI² (120 for a quadratic cost, else 300)"),
    WAZA_INTEGER(waza_refine_options, rollouts, "rollouts", 20, 4, 1000, "In each iteration of PI²"),
    WAZA_INTEGER(waza_refine_options, seed, "seed", 0, 0, INT_MAX, "Of PI²'s noise"),
    WAZA_FLAG(waza_refine_options, from_learnt, "from-learnt",
              "Start the paper's solver from the learnt path, as its baseline does"),
};
const waza_option_table waza_refine_table = WAZA_TABLE(waza_refine_options, OPTIONS, NULL);

waza_refine_options waza_refine_defaults(void) {
    waza_refine_options options;
    waza_options_init(&waza_refine_table, &options);
    return options;
}

static bool is_quadratic(const waza_refine_options *options) {
    return options->cost == WAZA_COST_SMOOTH && options->obstacle_count == 0;
}

static waza_status settle_options(const waza_refine_options *given, size_t weight_count, waza_refine_options *options,
                                  waza_error *err) {
    WAZA_TRY(waza_options_take(&waza_refine_table, given, options, err));
    const bool quadratic = is_quadratic(options);
    if ((options->cost == WAZA_COST_CUSTOM) != (options->custom != NULL))
        return waza_fail(err, WAZA_ERR_ARGUMENT, "the custom cost and its callback go together, from C or Python");
    const bool wants_pi2 = options->iterations || options->exploration != WAZA_EXPLORE_AUTO;
    if (options->solver == WAZA_SOLVER_AUTO)
        options->solver = quadratic && !wants_pi2 ? WAZA_SOLVER_QP : WAZA_SOLVER_PI2;
    if (options->solver == WAZA_SOLVER_QP && !quadratic)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "the qp solver takes only the smooth cost, without obstacles");
    if (options->from_learnt && options->solver != WAZA_SOLVER_PAPER)
        return waza_fail(err, WAZA_ERR_ARGUMENT,
                         "from-learnt needs the paper's solver; the others never leave the via-points");
    if (options->iterations == 0) options->iterations = quadratic ? 120 : 300;
    // Covariance adaptation wins where the joints couple, but its work grows with the square of the weights.
    const bool adapts = !quadratic && options->solver == WAZA_SOLVER_PI2 && weight_count <= 600;
    if (options->exploration == WAZA_EXPLORE_AUTO)
        options->exploration = adapts ? WAZA_EXPLORE_COVARIANCE : WAZA_EXPLORE_PLAIN;
    return WAZA_OK;
}

static waza_status reported_cost(const waza_search *search, const double *weights, double *cost, waza_error *err) {
    *cost = 0;
    if (search->objective) WAZA_TRY(waza_objective_evaluate(search->objective, weights, 1, cost, err));
    if (search->smooth_is_reported) *cost += waza_space_cost(&search->space, weights);
    return WAZA_OK;
}

// For any cost but the smooth one, the space's cost is measured from the starting path, and weighed by the starting
// cost, so that `stay` has no unit.
static waza_status prepare(waza_search *search, const waza_motion *motion, const waza_basis *basis,
                           const waza_robot *robot, waza_arena *arena, waza_error *err) {
    const waza_refine_options *options = search->options;
    const bool smooth = search->smooth_is_reported = options->cost == WAZA_COST_SMOOTH,
               paper = options->solver == WAZA_SOLVER_PAPER;
    double *least_scale = WAZA_NEW(arena, double, motion->latents), start_cost = 0;
    if (!is_quadratic(options) || paper) search->objective = WAZA_NEW(arena, waza_objective, 1);
    if (arena->failed) return waza_out_of_memory(err);
    if (search->objective)
        WAZA_TRY(waza_objective_init(search->objective, motion, basis, robot, options, 3 * motion->shape.kernels + 1,
                                     (size_t)options->rollouts + 1, arena, err));
    if (search->objective && !is_quadratic(options)) waza_objective_least_scale(search->objective, least_scale);
    const double stay = paper ? 0 : smooth ? options->stay : DEFAULT_STAY;
    WAZA_TRY(waza_space_init(&search->space, motion, basis, smooth ? motion->learnt : motion->weights, least_scale,
                             stay, arena, err));
    WAZA_TRY(reported_cost(search, motion->weights, &start_cost, err));
    search->smooth_weight = smooth ? 1 : 0.01 * options->stay * fabs(start_cost);
    search->pin_weight = smooth ? 1 : 0.01 * fabs(start_cost);
    // Far above what any detour costs, so that no breach is worth keeping.
    if (search->objective)
        search->objective->penalty = 1e3 * (smooth ? start_cost + 1 + 1000 * stay : fabs(start_cost) + 1e-9);
    return WAZA_OK;
}

static waza_status solve(waza_search *search, waza_motion *motion, int *iterations, waza_arena *arena,
                         waza_error *err) {
    const waza_space *space = &search->space;
    const waza_solver solver = search->options->solver;
    *iterations = search->options->iterations;
    if (solver == WAZA_SOLVER_PAPER) {
        double *weights = WAZA_COPY(arena, double, motion->before, motion->latents * motion->size);
        if (!weights) return waza_out_of_memory(err);
        WAZA_TRY(waza_pi2_paper(search, weights, arena, err));
        memcpy(motion->weights, weights, motion->latents * motion->size * sizeof *weights);
        return WAZA_OK;
    }
    double *point = WAZA_NEW(arena, double, space->size);
    if (!point) return waza_out_of_memory(err);
    if (solver == WAZA_SOLVER_QP) *iterations = 1, waza_add_scaled(point, -1, space->slope, space->size);
    else WAZA_TRY(waza_pi2(search, point, arena, err));
    if (waza_has_limits(motion))
        WAZA_TRY(waza_project_into_limits(space, WAZA_ORDERS, search->monitor, point,
                                          solver == WAZA_SOLVER_QP ? iterations : NULL, err));
    waza_space_weights(space, point, 1, motion->weights);
    return WAZA_OK;
}

// On a far finer grid than the search used.
static waza_status check_obstacles(const waza_motion *motion, const waza_basis *basis, const waza_robot *robot,
                                   const waza_refine_options *options, waza_arena *arena, waza_error *err) {
    const waza_refine_options only_obstacles = {.obstacles = options->obstacles,
                                                .obstacle_count = options->obstacle_count};
    waza_objective fine;
    double cost = 0;
    WAZA_TRY(
        waza_objective_init(&fine, motion, basis, robot, &only_obstacles, 64 * motion->shape.kernels, 1, arena, err));
    WAZA_TRY(waza_objective_evaluate(&fine, motion->weights, 1, &cost, err));
    return waza_objective_check_clearance(&fine, err);
}

static waza_status record(waza_motion *motion, const waza_refine_options *options, const waza_refine_report *report,
                          waza_error *err) {
    if (options->solver == WAZA_SOLVER_QP)
        motion->costs[0] = report->cost_before, motion->costs[1] = report->cost_after;
    json_t *record = waza_options_to_json(&waza_refine_table, options);
    waza_json_put(&record, "iterations", json_integer(report->iterations));
    waza_json_put(&record, "cost_before", waza_json_number(report->cost_before));
    waza_json_put(&record, "cost_after", waza_json_number(report->cost_after));
    char *text = NULL;
    WAZA_TRY(waza_json_finish(record, &text, err));
    motion->refinement = waza_motion_keep_text(motion, text);
    waza_free(text);
    return WAZA_OK;
}

// The paper's solver leaves via-points unmet, and every search here starts from a path that meets them.
static waza_status return_to_pins(waza_motion *motion, const waza_basis *basis, waza_arena *arena, waza_error *err) {
    waza_posterior posterior;
    WAZA_TRY(waza_posterior_init(&posterior, motion, basis, arena, err));
    waza_posterior_correct(&posterior, posterior.pinning.miss, NULL, motion->weights);
    return WAZA_OK;
}

static waza_status refine(waza_motion *motion, const waza_robot *robot, const waza_refine_options *given,
                          const waza_monitor *monitor, waza_refine_report *report, waza_arena *arena, waza_error *err) {
    waza_refine_options options;
    waza_basis basis;
    WAZA_TRY(settle_options(given, motion->latents * motion->size, &options, err));
    WAZA_TRY(waza_basis_init(&basis, motion->shape, arena, err));
    if (motion->before) WAZA_TRY(return_to_pins(motion, &basis, arena, err));
    motion->before = WAZA_COPY(&motion->skill.arena, double, options.from_learnt ? motion->learnt : motion->weights,
                               motion->latents * motion->size);
    motion->cost_count = options.solver == WAZA_SOLVER_QP ? 2 : (size_t)options.iterations + 1;
    motion->costs = WAZA_NEW(&motion->skill.arena, double, motion->cost_count);
    if (motion->skill.arena.failed) return waza_out_of_memory(err);

    waza_search search = {.options = &options, .monitor = monitor, .history = motion->costs};
    WAZA_TRY(prepare(&search, motion, &basis, robot, arena, err));
    WAZA_TRY(reported_cost(&search, motion->before, &report->cost_before, err));
    WAZA_TRY(solve(&search, motion, &report->iterations, arena, err));
    WAZA_TRY(reported_cost(&search, motion->weights, &report->cost_after, err));
    if (options.obstacle_count) WAZA_TRY(check_obstacles(motion, &basis, robot, &options, arena, err));
    WAZA_TRY(waza_motion_check(&motion->skill, err));
    report->via_error = waza_via_error(motion, &basis, motion->weights);
    report->solver = options.solver;
    return record(motion, &options, report, err);
}

waza_status waza_motion_refine(const waza_skill *skill, const waza_robot *robot, const waza_refine_options *options,
                               const waza_monitor *monitor, waza_skill **out, waza_refine_report *report,
                               waza_error *err) {
    waza_refine_report unwanted;
    waza_arena arena = {0};
    waza_motion *motion = NULL;
    waza_status status = waza_motion_copy_of(skill, &motion, err);
    if (status == WAZA_OK) status = refine(motion, robot, options, monitor, report ? report : &unwanted, &arena, err);
    waza_arena_release(&arena);
    return waza_motion_finish(motion, status, out, err);
}
