// A table as people save it: finds the separator, the decimal mark, the header and what each column holds.
#pragma once

#include "base/arena.h"
#include "data/rows.h"

typedef enum waza_column_kind {
    WAZA_COLUMN_EMPTY,
    WAZA_COLUMN_TEXT,
    WAZA_COLUMN_CLOCK,
    WAZA_COLUMN_NUMBER
} waza_column_kind;

typedef struct waza_column {
    const char *name; // "" if it has none
    const char *unit; // from a row of units under the header, else ""
    waza_column_kind kind;
} waza_column;

typedef struct waza_table {
    const char *path;
    bool has_header;
    int decimal_marks;
    waza_column *columns;
    size_t column_count;
    waza_rows body; // stands before the first row of data; copy it to go through them
} waza_table;

// Everything, the file's text included, lives in `arena`.
waza_status waza_table_open(const char *path, waza_arena *arena, waza_table *table, waza_error *err);
// Moves `rows` to the next row of data, and tells whether there is one.
bool waza_table_next(waza_rows *rows);
// No fewer than the rows of data.
size_t waza_table_row_bound(const waza_table *table);
// A cell of the present row as a finite number, or as seconds for a clock column.
waza_status waza_table_value(const waza_table *table, const waza_rows *rows, size_t column, double *value,
                             waza_error *err);
// "rad" in "[rad]" or "(rad)".
waza_text waza_without_brackets(waza_text text);
