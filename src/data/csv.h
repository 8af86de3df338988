// Writes CSV that reads back exactly, and whose text a spreadsheet never runs as a formula.
#pragma once

#include "base/file.h"

// One cell, without a separator.
WAZA_API void waza_csv_text(FILE *stream, const char *text);
// One whole line.
WAZA_API void waza_csv_numbers(FILE *stream, double first, const double *others, size_t count);
