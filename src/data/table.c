#include "data/table.h"

#include "base/file.h"
#include "data/cell.h"

#include <math.h>

enum { SAMPLED_ROWS = 64 }; // that decide the layout, not counting comments
static const size_t MAX_FILE_SIZE = (size_t)2 << 30;
static const char UNITS[] = "-|s|sec|secs|seconds|ms|us|µs|ns|m|cm|mm|in|rad|radians|deg|degrees|°|%|n|nm|kg|hz|"
                            "m/s|mm/s|rad/s|deg/s|°/s|bool|count|unit|units";

waza_text waza_without_brackets(waza_text text) {
    const bool bracketed = text.length >= 2 && strchr("([", text.at[0]) && strchr(")]", text.at[text.length - 1]);
    return bracketed ? waza_text_trim((waza_text){text.at + 1, text.length - 2}) : text;
}

static bool is_number(waza_text cell) {
    double value = 0;
    return cell.length && waza_cell_number(cell, WAZA_DECIMAL_POINT, &value);
}

static size_t count_numbers(const waza_rows *rows) {
    size_t count = 0;
    for (size_t i = 0; i < rows->count && !rows->comment; i++) count += is_number(waza_rows_cell(rows, i));
    return count;
}

bool waza_table_next(waza_rows *rows) {
    while (waza_rows_next(rows))
        if (!rows->comment) return true;
    return false;
}

// The separator under which most of the text reads as numbers.
static char choose_separator(waza_rows start) {
    char best = ',';
    size_t best_score = 0;
    for (const char *separator = ",\t;| "; *separator; separator++) {
        waza_rows rows = start;
        rows.separator = *separator;
        size_t score = 0;
        for (size_t seen = 0; seen < SAMPLED_ROWS && waza_table_next(&rows); seen++)
            for (size_t i = 0; i < rows.count; i++)
                if (is_number(waza_rows_cell(&rows, i))) score += rows.cells[i].length + 1;
        if (score > best_score) best = *separator, best_score = score;
    }
    return best;
}

static bool holds_units(const waza_rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        const waza_text cell = waza_rows_cell(rows, i), bare = waza_without_brackets(cell);
        if (bare.length && bare.length == cell.length && waza_text_choice(bare, UNITS) < 0) return false;
    }
    return true;
}

// pandas and spreadsheets head unnamed columns 0, 1, 2 or 1, 2, 3, over values that have decimals.
static bool holds_column_numbers(waza_rows rows) {
    size_t run = 0;
    double first = 0, value = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const waza_text cell = waza_rows_cell(&rows, i);
        if (!waza_cell_number(cell, WAZA_DECIMAL_POINT, &value)) continue;
        if (run == 0) first = value;
        if (first < 0 || first > 1 || value != first + (double)run++ || memchr(cell.at, '.', cell.length)) return false;
    }
    const size_t last = rows.count - 1;
    return run >= 2 && waza_table_next(&rows) && waza_cell_decimal_mark(waza_rows_cell(&rows, last));
}

// In "t (s) x (m)" the units are no columns of their own.
static void join_units(waza_rows *rows) {
    if (rows->separator != ' ' || rows->count > WAZA_MAX_COLUMNS) return;
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const waza_text cell = rows->cells[i];
        if (kept == 0 || waza_without_brackets(cell).length == cell.length) rows->cells[kept++] = cell;
        else rows->cells[kept - 1].length = (size_t)(cell.at + cell.length - rows->cells[kept - 1].at);
    }
    rows->count = kept;
}

// Places in the file, each standing just before its row. One that was not found has no `at`.
typedef struct landmarks {
    waza_rows header, units, body;
    size_t width; // of the data
} landmarks;

// The most numbers in any row near the top; also that row's line, and the data's width.
static size_t find_fullest_row(waza_rows *rows, size_t *line, size_t *width) {
    size_t most = 0;
    for (size_t seen = 0; seen < SAMPLED_ROWS && waza_table_next(rows); seen++) {
        const size_t numbers = count_numbers(rows);
        if (numbers <= most) continue;
        most = numbers, *line = rows->line, *width = rows->count;
        while (!is_number(waza_rows_cell(rows, *width - 1))) --*width;
    }
    return most;
}

static void take_numbered_header(landmarks *found) {
    waza_rows first = found->body;
    if (waza_table_next(&first) && holds_column_numbers(first)) found->header = found->body, found->body = first;
}

// The header is the last row of words that is as wide as the data, above the first row that is full of numbers.
static waza_status find_landmarks(const char *path, waza_rows start, landmarks *found, waza_error *err) {
    waza_rows rows = start;
    size_t full_line = 0;
    const size_t most = find_fullest_row(&rows, &full_line, &found->width);
    if (most == 0)
        return waza_fail(err, WAZA_ERR_INPUT, "%s has no rows of numbers%s", path,
                         *start.at == '"'         ? "; is each row in quotes as a whole?"
                         : waza_table_next(&rows) ? " near its top"
                                                  : "");
    size_t narrow_line = 0, narrow_count = 0;
    bool header_is_comment = false;
    for (waza_rows before = rows = start; waza_rows_next(&rows); before = rows) {
        const size_t numbers = count_numbers(&rows);
        if (!found->body.at && 2 * numbers > most) found->body = before;
        if (rows.line == full_line) break;
        if (numbers > 0 || (rows.comment && found->header.at && !header_is_comment)) continue;
        if (found->header.at && !rows.comment && holds_units(&rows)) {
            found->units = before, found->body = rows;
            continue;
        }
        join_units(&rows);
        if (rows.comment ? rows.count == found->width : rows.count >= found->width) {
            *found = (landmarks){.header = before, .body = rows, .width = found->width};
            header_is_comment = rows.comment;
        } else if (!rows.comment && (rows.count > 1 || found->width == 2)) {
            narrow_line = rows.line, narrow_count = rows.count;
        }
    }
    if (!found->header.at || header_is_comment) take_numbered_header(found);
    if (found->header.at || !narrow_line) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_INPUT,
                     "%s: line %zu names %zu columns, but line %zu has %zu values; a name is missing, or commas both "
                     "separate values and mark decimals",
                     path, narrow_line, narrow_count, full_line, found->width);
}

static const char *cell_text(waza_text cell, waza_arena *arena) {
    char *text = waza_arena_text(arena, cell.at, cell.length);
    if (!text) return "";
    size_t length = 0;
    for (size_t i = 0; i < cell.length; i++) {
        text[length++] = (unsigned char)cell.at[i] < ' ' ? ' ' : cell.at[i];
        if (cell.at[i] == '"' && i + 1 < cell.length && cell.at[i + 1] == '"') i++;
    }
    text[length] = '\0';
    return text;
}

static waza_status name_columns(waza_table *table, landmarks *found, waza_arena *arena, waza_error *err) {
    waza_rows rows = table->body;
    table->column_count = found->width;
    if (table->has_header && waza_rows_next(&found->header)) {
        join_units(&found->header);
        if (found->header.count > found->width) table->column_count = found->header.count;
    } else if (waza_table_next(&rows) && rows.count > found->width) {
        table->column_count = rows.count;
    }
    if (table->column_count > WAZA_MAX_COLUMNS)
        return waza_fail(err, WAZA_ERR_INPUT, "%s has more than %d columns", table->path, WAZA_MAX_COLUMNS);
    table->columns = WAZA_NEW(arena, waza_column, table->column_count);
    if (!table->columns) return waza_out_of_memory(err);
    for (size_t i = 0; i < table->column_count; i++) {
        table->columns[i].name = cell_text(waza_rows_cell(&found->header, i), arena);
        if (!waza_is_utf8(table->columns[i].name))
            return waza_fail(err, WAZA_ERR_INPUT, "%s: the name of column %zu is not UTF-8; save the file as UTF-8",
                             table->path, i + 1);
    }
    if (found->units.at) waza_rows_next(&found->units);
    for (size_t i = 0; i < table->column_count; i++)
        table->columns[i].unit = cell_text(waza_without_brackets(waza_rows_cell(&found->units, i)), arena);
    return arena->failed ? waza_out_of_memory(err) : WAZA_OK;
}

// "1.5 m", "(2)" or "n/a" is a number gone wrong, to be reported; a date or a label is not.
static waza_column_kind kind_of(waza_text cell) {
    double value = 0;
    if (cell.length == 0) return WAZA_COLUMN_EMPTY;
    if (is_number(cell) || waza_text_choice(cell, "na|n/a|#n/a|null") >= 0) return WAZA_COLUMN_NUMBER;
    if (waza_cell_clock(cell, &value)) return WAZA_COLUMN_CLOCK;
    size_t date_marks = 0, letters = 0;
    for (size_t i = 1; i < cell.length; i++) {
        date_marks += i + 1 < cell.length && strchr("-/.", cell.at[i]);
        letters += (cell.at[i] | 0x20) >= 'a' && (cell.at[i] | 0x20) <= 'z';
    }
    const bool numeric = strchr("0123456789+-(", cell.at[0]) && cell.length > 1 && date_marks < 2 && letters <= 3;
    return numeric ? WAZA_COLUMN_NUMBER : WAZA_COLUMN_TEXT;
}

static waza_status survey_cells(waza_table *table, waza_arena *arena, waza_error *err) {
    size_t (*votes)[WAZA_COLUMN_NUMBER + 1] = waza_arena_alloc(arena, table->column_count, sizeof *votes);
    if (!votes) return waza_out_of_memory(err);
    waza_rows rows = table->body;
    for (size_t seen = 0; seen < SAMPLED_ROWS && waza_table_next(&rows); seen++)
        for (size_t i = 0; i < table->column_count; i++) {
            votes[i][kind_of(waza_rows_cell(&rows, i))]++;
            table->decimal_marks |= waza_cell_decimal_mark(waza_rows_cell(&rows, i));
        }
    for (size_t i = 0; i < table->column_count; i++) {
        votes[i][WAZA_COLUMN_EMPTY] = 0;
        for (waza_column_kind kind = WAZA_COLUMN_TEXT; kind <= WAZA_COLUMN_NUMBER; kind++)
            if (votes[i][kind] && votes[i][kind] >= votes[i][table->columns[i].kind]) table->columns[i].kind = kind;
    }
    // Semicolons come from places where commas mark decimals, but a point may still be one too.
    if (!table->decimal_marks && rows.separator == ';') table->decimal_marks = WAZA_DECIMAL_POINT | WAZA_DECIMAL_COMMA;
    return WAZA_OK;
}

waza_status waza_table_open(const char *path, waza_arena *arena, waza_table *table, waza_error *err) {
    char *text = NULL;
    size_t size = 0;
    WAZA_TRY(waza_file_read(path, MAX_FILE_SIZE, arena, &text, &size, err));
    if (memchr(text, '\0', size))
        return waza_fail(err, WAZA_ERR_INPUT, "%s is not UTF-8 text; save it as CSV in UTF-8", path);
    waza_rows start = {.at = text + (strncmp(text, "\ufeff", 3) == 0 ? 3 : 0), .end = text + size, .next_line = 1};
    start.cells = WAZA_NEW(arena, waza_text, WAZA_MAX_COLUMNS);
    if (!start.cells) return waza_out_of_memory(err);
    start.separator = choose_separator(start);
    landmarks found = {0};
    WAZA_TRY(find_landmarks(path, start, &found, err));
    *table = (waza_table){.path = path, .has_header = found.header.at != NULL, .body = found.body};
    WAZA_TRY(name_columns(table, &found, arena, err));
    return survey_cells(table, arena, err);
}

size_t waza_table_row_bound(const waza_table *table) {
    const char *text = table->body.at;
    size_t rows = 1;
    for (size_t i = 0, size = (size_t)(table->body.end - text); i < size; i++)
        rows += (text[i] != '\n') & (text[i] != '\r') & ((text[i + 1] == '\n') | (text[i + 1] == '\r'));
    return rows;
}

waza_status waza_table_value(const waza_table *table, const waza_rows *rows, size_t column, double *value,
                             waza_error *err) {
    if (rows->count > table->column_count)
        return waza_fail(err, WAZA_ERR_INPUT, "%s, line %zu: %zu values, but the table has %zu columns", table->path,
                         rows->line, rows->count, table->column_count);
    const waza_text cell = waza_rows_cell(rows, column);
    const bool clock = table->columns[column].kind == WAZA_COLUMN_CLOCK;
    const bool read = clock ? waza_cell_clock(cell, value) : waza_cell_number(cell, table->decimal_marks, value);
    if (read && isfinite(*value)) return WAZA_OK;
    const char *cause = cell.length == 0           ? "is empty"
                        : clock                    ? "is not a time"
                        : read || !is_number(cell) ? "is not a finite number"
                                                   : "could hold decimals or thousands; save it with a decimal point";
    return waza_fail(err, WAZA_ERR_INPUT, "%s, line %zu, column %zu (%s): \"%.*s\" %s", table->path, rows->line,
                     column + 1, table->columns[column].name, WAZA_QUOTE(cell), cause);
}
