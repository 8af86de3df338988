// Meets limits exactly: each peak that breaks one becomes a linear constraint, until no such peak is left.
#include "base/linalg.h"
#include "motion/limits.h"
#include "motion/space.h"

#include <osqp/osqp.h>
#include <string.h>

enum { MAX_ROUNDS = 100 };
// In the space's own units, so it fades towards a pin, where the path has no freedom. It covers the solver's tolerance
// and the small shift of a peak from one round to the next.
static const double MARGIN = 2e-4;

// normal·point ≤ bound, where the normal has unit length and touches only one latent's block.
typedef struct constraint {
    size_t latent;
    double *normal;
    double bound;
} constraint;

typedef struct program {
    const waza_space *space;
    constraint *constraints;
    size_t count;
    double *target, *weights, *rows;
    waza_arena arena;
} program;

static size_t block_size(const waza_space *space, size_t latent) {
    return space->offsets[latent + 1] - space->offsets[latent];
}

// WAZA_ERR_INFEASIBLE, without a message, where the pins themselves break the limit.
static waza_status add_constraint(program *p, const waza_breach *breach, waza_error *err) {
    const waza_space *space = p->space;
    const size_t size = space->motion->size, l = breach->track->latent, own = block_size(space, l);
    double *normal = WAZA_NEW(&p->arena, double, own);
    p->constraints = waza_arena_grow(&p->arena, p->constraints, p->count, sizeof(constraint));
    if (!normal || !p->constraints) return waza_out_of_memory(err);
    waza_basis_rows(space->basis, breach->fraction, p->rows);
    const double *row = p->rows + breach->order * size;
    for (size_t i = 0; i < own; i++) normal[i] = waza_dot(space->steps + (space->offsets[l] + i) * size, row, size);

    const double length = sqrt(waza_dot(normal, normal, own));
    const double bound = breach->side * (breach->bound - waza_dot(row, space->origin + l * size, size)) / length;
    if (!(bound > -1e7)) return WAZA_ERR_INFEASIBLE;
    waza_scale(normal, breach->side / length, own);
    p->constraints[p->count++] = (constraint){l, normal, bound - MARGIN};
    return WAZA_OK;
}

// By columns, as OSQP wants them.
static bool build_constraints(const program *p, waza_arena *arena, OSQPCscMatrix *matrix) {
    const waza_space *space = p->space;
    const size_t latents = space->motion->latents, most = p->count * space->motion->size;
    OSQPFloat *values = WAZA_NEW(arena, OSQPFloat, most);
    OSQPInt *rows = WAZA_NEW(arena, OSQPInt, most), *starts = WAZA_NEW(arena, OSQPInt, space->size + 1), filled = 0;
    if (arena->failed) return false;
    for (size_t block = 0, column = 0; block < latents; block++)
        for (size_t i = 0; i < block_size(space, block); i++) {
            for (size_t r = 0; r < p->count; r++) {
                const constraint *c = &p->constraints[r];
                if (block != c->latent) continue;
                values[filled] = c->normal[i];
                rows[filled++] = (OSQPInt)r;
            }
            starts[++column] = filled;
        }
    OSQPCscMatrix_set_data(matrix, (OSQPInt)p->count, (OSQPInt)space->size, filled, values, rows, starts);
    return true;
}

static waza_status read_solution(const OSQPSolver *solver, size_t size, double *point, waza_error *err) {
    const OSQPInt outcome = solver->info->status_val;
    if (outcome == OSQP_SIGINT) return waza_fail(err, WAZA_ERR_CANCELLED, "stopped while meeting the limits");
    // A rough answer will do, because the path is checked again.
    if (outcome != OSQP_SOLVED && outcome != OSQP_SOLVED_INACCURATE && outcome != OSQP_MAX_ITER_REACHED)
        return WAZA_ERR_INFEASIBLE;
    memcpy(point, solver->solution->x, size * sizeof *point);
    return WAZA_OK;
}

static waza_status solve(const program *p, waza_arena *arena, double *point, waza_error *err) {
    const size_t size = p->space->size;
    OSQPCscMatrix constraints;
    double *low = WAZA_NEW(arena, double, p->count), *high = WAZA_NEW(arena, double, p->count);
    double *linear = WAZA_COPY(arena, double, p->target, size);
    if (!build_constraints(p, arena, &constraints)) return waza_out_of_memory(err);
    waza_scale(linear, -1, size);
    for (size_t r = 0; r < p->count; r++) low[r] = -OSQP_INFTY, high[r] = p->constraints[r].bound;

    OSQPSettings settings;
    osqp_set_default_settings(&settings);
    settings.verbose = 0, settings.scaling = 0, settings.polishing = 1, settings.check_dualgap = 0,
    settings.max_iter = 20000;
    settings.eps_abs = MARGIN / 20, settings.eps_rel = 0, settings.eps_prim_inf = 1e-6;
    settings.adaptive_rho = OSQP_ADAPTIVE_RHO_UPDATE_ITERATIONS; // never by the clock, so that runs repeat
    settings.adaptive_rho_interval = 50;
    OSQPCscMatrix *identity = OSQPCscMatrix_identity((OSQPInt)size);
    if (!identity) return waza_out_of_memory(err);
    OSQPSolver *solver = NULL;
    OSQPInt fault =
        osqp_setup(&solver, identity, linear, &constraints, low, high, (OSQPInt)p->count, (OSQPInt)size, &settings);
    if (!fault) fault = osqp_solve(solver);
    const waza_status status = fault && !(solver && solver->info && solver->info->status_val == OSQP_SIGINT)
                                   ? waza_fail(err, WAZA_ERR_SYSTEM, "OSQP failed: %s", osqp_error_message(fault))
                                   : read_solution(solver, size, point, err);
    osqp_cleanup(solver);
    OSQPCscMatrix_free(identity);
    return status;
}

static waza_status find_breaches(program *p, const double *point, size_t orders, waza_arena *arena,
                                 waza_breaches *breaches, waza_error *err) {
    waza_spline path;
    waza_space_weights(p->space, point, 1, p->weights);
    WAZA_TRY(waza_basis_paths(p->space->basis, p->weights, p->space->motion->latents, arena, &path, err));
    return waza_find_breaches(p->space->motion, &path, orders, arena, breaches, err);
}

static waza_status tighten(program *p, size_t orders, double *point, bool *done, waza_arena *arena, waza_error *err) {
    waza_breaches breaches;
    WAZA_TRY(find_breaches(p, point, orders, arena, &breaches, err));
    *done = breaches.count == 0;
    for (size_t i = 0; i < breaches.count; i++) WAZA_TRY(add_constraint(p, &breaches.items[i], err));
    return *done ? WAZA_OK : solve(p, arena, point, err);
}

static waza_status project(program *p, size_t orders, const waza_monitor *monitor, double *point, int *rounds,
                           waza_error *err) {
    const waza_motion *motion = p->space->motion;
    p->target = WAZA_COPY(&p->arena, double, point, p->space->size);
    p->weights = WAZA_NEW(&p->arena, double, motion->latents * motion->size);
    p->rows = WAZA_NEW(&p->arena, double, WAZA_ORDERS * motion->size);
    if (p->arena.failed) return waza_out_of_memory(err);
    waza_status status = WAZA_OK;
    for (size_t round = 0; status == WAZA_OK && round < MAX_ROUNDS; round++) {
        WAZA_TRY(waza_progress(monitor, "meeting the limits", round, MAX_ROUNDS, err));
        waza_arena arena = {0};
        bool done = false;
        status = tighten(p, orders, point, &done, &arena, err);
        waza_arena_release(&arena);
        if (status == WAZA_OK && done) return WAZA_OK;
        if (rounds) ++*rounds;
    }
    if (status != WAZA_OK && status != WAZA_ERR_INFEASIBLE) return status;
    waza_breaches breaches;
    WAZA_TRY(find_breaches(p, p->target, orders, &p->arena, &breaches, err));
    return waza_refuse_breaches(motion, &breaches,
                                "no path through these via-points, start and goal keeps the limits: ", err);
}

waza_status waza_project_into_limits(const waza_space *space, size_t orders, const waza_monitor *monitor, double *point,
                                     int *rounds, waza_error *err) {
    program p = {.space = space};
    const waza_status status = project(&p, orders, monitor, point, rounds, err);
    waza_arena_release(&p.arena);
    return status;
}
