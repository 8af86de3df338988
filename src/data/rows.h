// Splits delimited text into rows of cells.
#pragma once

#include "base/text.h"

enum { WAZA_MAX_COLUMNS = 4096 };

typedef struct waza_rows {
    const char *at, *end;
    char separator; // a space stands for any run of spaces and tabs
    size_t next_line;
    // The last row read. Its cells are trimmed and lack their outer quotes; empty ones at the end are not counted.
    waza_text *cells; // [WAZA_MAX_COLUMNS], the caller's
    size_t count;     // may exceed WAZA_MAX_COLUMNS, but then only that many are stored
    size_t line;
    bool comment; // it began with '#', which is left out
} waza_rows;

// Moves to the next row that holds something. False at the end.
bool waza_rows_next(waza_rows *rows);

static inline waza_text waza_rows_cell(const waza_rows *rows, size_t column) {
    return column < rows->count && column < WAZA_MAX_COLUMNS ? rows->cells[column] : (waza_text){"", 0};
}
