// A series of episodes on one arm, with their score, log, video and recordings.
#pragma once

#include "sim/arm.h"

#include <stdio.h>

typedef struct waza_session {
    const char *task, *actor;
    waza_task_options options;
    const waza_monitor *monitor;
    waza_task_report *report;
    waza_arm arm;
    FILE *log; // the rows so far, in memory
    char *log_rows;
    size_t log_size;
} waza_session;

// Runs the next episode, which takes about `duration`, and writes its measured path to `record` unless that is NULL.
waza_status waza_session_run(waza_session *session, waza_controller *controller, double duration, const char *record,
                             waza_error *err);
// Completes the report and the log if `status` is WAZA_OK, and releases the arm. Returns the first failure.
waza_status waza_session_close(waza_session *session, waza_status status, waza_error *err);
