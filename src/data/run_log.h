// A CSV file with one row for each run.
#pragma once

#include "base/error.h"

// Adds `rows` (whole lines) to the file, which is started with `header` or must already have it. All or none are added.
WAZA_API waza_status waza_run_log_append(const char *path, const char *header, const char *rows, waza_error *err);
