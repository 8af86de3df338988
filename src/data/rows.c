#include "data/rows.h"

// A quote that does not close within this many bytes is plain text, as in a title.
enum { LONGEST_QUOTED_CELL = 4096 };

static inline bool ends_line(char c) {
    return c == '\n' || c == '\r';
}

static inline bool separates(char c, char separator) {
    return c == separator || (separator == ' ' && c == '\t');
}

static inline const char *skip_blanks(const char *at, const char *end, char separator) {
    while (at < end && (*at == ' ' || (*at == '\t' && separator != '\t'))) at++;
    return at;
}

static const char *closing_quote(const char *opening, const char *end, char separator) {
    const char *limit = end - opening > LONGEST_QUOTED_CELL ? opening + LONGEST_QUOTED_CELL : end;
    for (const char *at = opening + 1; (at = memchr(at, '"', (size_t)(limit - at))); at += 2) {
        if (at + 1 < limit && at[1] == '"') continue;
        const char *after = separator == ' ' ? at + 1 : skip_blanks(at + 1, end, separator);
        return after == end || separates(*after, separator) || ends_line(*after) ? at : NULL;
    }
    return NULL;
}

static size_t count_newlines(waza_text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) count += text.at[i] == '\n';
    return count;
}

// A spreadsheet's error in the first cell must be reported, not skipped.
static bool starts_comment(const char *at, const char *end) {
    if (at == end || *at != '#') return false;
    return waza_text_choice((waza_text){at, strcspn(at, ",;|\t \r\n")},
                            "#DIV/0!|#N/A|#NAME?|#NULL!|#NUM!|#REF!|#VALUE!") < 0;
}

static void read_line(waza_rows *rows) {
    const char separator = rows->separator, *end = rows->end, *at = skip_blanks(rows->at, end, separator);
    rows->line = rows->next_line++;
    rows->count = 0;
    rows->comment = starts_comment(at, end);
    while (rows->comment && at < end && *at == '#') at++;
    for (size_t column = 0;; column++, at++) {
        const char *start = at = skip_blanks(at, end, separator);
        const char *quote = at < end && *at == '"' && !rows->comment ? closing_quote(at, end, separator) : NULL;
        if (quote) at = quote;
        while (at < end && !separates(*at, separator) && !ends_line(*at)) at++;
        waza_text cell = {start, (size_t)(at - start)};
        if (quote) {
            cell = (waza_text){start + 1, (size_t)(quote - start - 1)};
            rows->next_line += count_newlines(cell);
        }
        cell = waza_text_trim(cell);
        if (column < WAZA_MAX_COLUMNS) rows->cells[column] = cell;
        if (cell.length) rows->count = column + 1;
        if (at == end || ends_line(*at)) break;
    }
    if (at < end) at += at[0] == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1;
    rows->at = at;
}

// A line of dashes that only divides the table, or a Markdown fence.
static bool is_rule(const waza_rows *rows) {
    size_t dashes = 0;
    for (size_t column = 0; column < rows->count; column++) {
        const waza_text cell = waza_rows_cell(rows, column);
        for (size_t i = 0; i < cell.length; i++)
            if (cell.at[i] != '-' && cell.at[i] != '=' && cell.at[i] != '`') return false;
        if (cell.length > dashes) dashes = cell.length;
    }
    return dashes >= 3;
}

bool waza_rows_next(waza_rows *rows) {
    while (rows->at < rows->end) {
        read_line(rows);
        if (rows->count > 0 && !is_rule(rows)) return true;
    }
    return false;
}
