#include "sim/session.h"

#include "data/csv.h"
#include "data/run_log.h"
#include "sim/film.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char LOG_HEADER[] = "task,robot,skill,seed,success,duration,steps,payload,marker_error,goal_error";

typedef struct witness {
    const waza_session *session;
    waza_film *film;
    bool recording;
    double *measured; // [samples, channels]
    size_t samples;
    waza_arena arena;
} witness;

static waza_status watch(void *user, double time, const double *observation, const double *action, waza_error *err) {
    (void)action;
    witness *w = user;
    const size_t bytes = w->session->arm.errand.count * sizeof(double);
    if (w->recording) {
        w->measured = waza_arena_grow(&w->arena, w->measured, w->samples, bytes);
        if (!w->measured) return waza_out_of_memory(err);
        memcpy((char *)w->measured + w->samples++ * bytes, observation, bytes);
    }
    return w->film ? waza_film_step(w->film, time, err) : WAZA_OK;
}

// A series shows its episodes, not each one's steps; but it can still be stopped at any step.
static bool forward_progress(void *user, const char *stage, size_t done, size_t total) {
    const waza_session *session = user;
    const size_t episodes = (size_t)session->options.episodes;
    if (done % 16 != 0) return true;
    return waza_progress(session->monitor, stage, episodes > 1 ? session->report->episodes : done,
                         episodes > 1 ? episodes : total, NULL) == WAZA_OK;
}

static waza_status write_recording(witness *w, const char *path, waza_error *err) {
    const waza_errand *errand = &w->session->arm.errand;
    const char **names = WAZA_NEW(&w->arena, const char *, errand->count);
    if (!names) return waza_out_of_memory(err);
    for (size_t c = 0; c < errand->count; c++) names[c] = errand->channels[c].name;
    const waza_trajectory measured = {w->samples, NULL, w->measured, NULL};
    return waza_demos_write(&(waza_demos){1, &measured, errand->count, names, WAZA_ARM_RATE}, 0, path, err);
}

static waza_status score(waza_session *session, uint64_t seed, const waza_episode_result *result, waza_error *err) {
    const waza_arm *arm = &session->arm;
    waza_task_report *report = session->report;
    report->episodes++;
    report->successes += result->state == WAZA_SUCCESS;
    report->duration += (result->duration - report->duration) / (double)report->episodes;
    report->marker_error = fmax(report->marker_error, waza_arm_marker_error(arm));
    report->goal_error = fmax(report->goal_error, arm->goal_miss);
    if (!session->options.log) return WAZA_OK;
    if (!session->log) session->log = open_memstream(&session->log_rows, &session->log_size);
    if (!session->log) return waza_out_of_memory(err);
    const char *const words[] = {session->task, arm->robot->robot.name, session->actor};
    for (size_t i = 0; i < WAZA_COUNT(words); i++) {
        waza_csv_text(session->log, words[i]);
        fputc(',', session->log);
    }
    const double numbers[] = {result->state == WAZA_SUCCESS, result->duration, (double)result->steps, arm->payload,
                              waza_arm_marker_error(arm),    arm->goal_miss};
    waza_csv_numbers(session->log, (double)seed, numbers, WAZA_COUNT(numbers));
    return WAZA_OK;
}

waza_status waza_session_run(waza_session *session, waza_controller *controller, double duration, const char *record,
                             waza_error *err) {
    witness w = {.session = session, .recording = record != NULL};
    if (session->options.video && session->report->episodes == 0)
        WAZA_TRY(waza_film_open(&session->arm, session->options.video, duration, &w.film, err));
    const waza_episode episode = {(uint64_t)session->options.seed + session->report->episodes, 1.05 * duration + 0.1,
                                  watch, &w};
    waza_episode_result result;
    waza_status status = waza_run(controller, &session->arm.world, &episode,
                                  &(waza_monitor){forward_progress, NULL, session}, &result, err);
    status = waza_film_close(w.film, status, err);
    if (status == WAZA_OK && record) status = write_recording(&w, record, err);
    waza_arena_release(&w.arena);
    return status == WAZA_OK ? score(session, episode.seed, &result, err) : status;
}

static void wilson_interval(waza_task_report *report) {
    const double z = 1.959963984540054, n = (double)report->episodes, rate = (double)report->successes / n;
    const double centre = (rate + z * z / (2 * n)) / (1 + z * z / n);
    const double radius = z * sqrt(rate * (1 - rate) / n + z * z / (4 * n * n)) / (1 + z * z / n);
    report->interval[0] = rate == 0 ? 0 : centre - radius;
    report->interval[1] = rate == 1 ? 1 : centre + radius;
}

waza_status waza_session_close(waza_session *session, waza_status status, waza_error *err) {
    if (session->log && fclose(session->log) != 0 && status == WAZA_OK) status = waza_out_of_memory(err);
    if (status == WAZA_OK && session->log_rows)
        status = waza_run_log_append(session->options.log, LOG_HEADER, session->log_rows, err);
    if (status == WAZA_OK) wilson_interval(session->report);
    free(session->log_rows);
    waza_arm_release(&session->arm);
    return status;
}
