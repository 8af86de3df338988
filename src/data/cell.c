#include "data/cell.h"

#include "base/number.h"

enum { LONGEST_NUMBER = 80 };

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static size_t digits_from(waza_text cell, size_t at) {
    size_t count = 0;
    while (at + count < cell.length && is_digit(cell.at[at + count])) count++;
    return count;
}

static size_t digits_before(waza_text cell, size_t at) {
    size_t count = 0;
    while (count < at && is_digit(cell.at[at - count - 1])) count++;
    return count;
}

// Whether the `width` bytes at `at` stand where a thousands mark could.
static bool could_group(waza_text cell, size_t at, size_t width) {
    const size_t before = digits_before(cell, at);
    const bool leading_zero = before > 0 && cell.at[at - before] == '0' && at - before <= 1;
    return before >= 1 && before <= 3 && !leading_zero && digits_from(cell, at + width) == 3 &&
           !memchr(cell.at, 'e', cell.length) && !memchr(cell.at, 'E', cell.length);
}

static size_t width_of(waza_text cell, size_t at, const char *sequence) {
    const size_t width = strlen(sequence);
    return at + width <= cell.length && memcmp(cell.at + at, sequence, width) == 0 ? width : 0;
}

static size_t group_space_width(waza_text cell, size_t at) {
    if (cell.at[at] == ' ' || cell.at[at] == '\'') return 1;
    return (unsigned char)cell.at[at] < 0x80 ? 0 : width_of(cell, at, "\u00a0") + width_of(cell, at, "\u202f");
}

static int mark_of(char c) {
    return c == '.' ? WAZA_DECIMAL_POINT : c == ',' ? WAZA_DECIMAL_COMMA : 0;
}

// Rewrites the cell in C's spelling. A mark groups thousands if it could, and is not known to be a decimal one.
static bool parse_as_typed(waza_text cell, int marks, double *value) {
    char plain[LONGEST_NUMBER];
    size_t length = 0;
    bool past_decimals = false;
    if (cell.length > sizeof plain) return false;
    for (size_t at = 0; at < cell.length; at++) {
        char c = cell.at[at];
        const int mark = mark_of(c);
        const size_t space = group_space_width(cell, at);
        if ((space || (mark && !(marks & mark))) && !past_decimals && could_group(cell, at, space ? space : 1)) {
            if (!space && !marks) return false;
            at += space ? space - 1 : 0;
            continue;
        }
        if (c == ',' && digits_from(cell, at + 1) == 0) return false;
        if (mark) c = '.', past_decimals = true;
        if (at == 0 && width_of(cell, 0, "\u2212")) c = '-', at += 2;
        plain[length++] = c;
    }
    return waza_number_parse(plain, length, value);
}

bool waza_cell_number(waza_text cell, int marks, double *value) {
    if (marks != WAZA_DECIMAL_COMMA && waza_number_parse(cell.at, cell.length, value)) return true;
    if (parse_as_typed(cell, marks, value)) return true;
    const int truth = waza_text_choice(cell, "false|true");
    *value = truth;
    return truth >= 0;
}

int waza_cell_decimal_mark(waza_text cell) {
    const char *point = memrchr(cell.at, '.', cell.length), *comma = memrchr(cell.at, ',', cell.length);
    if (!point && !comma) return 0;
    const bool comma_last = !point || (comma && comma > point);
    const int mark = comma_last ? WAZA_DECIMAL_COMMA : WAZA_DECIMAL_POINT;
    if (!(point && comma) && could_group(cell, (size_t)((comma_last ? comma : point) - cell.at), 1)) return 0;
    double value = 0;
    return waza_cell_number(cell, mark, &value) ? mark : 0;
}

bool waza_cell_clock(waza_text cell, double *seconds) {
    const char *colon = memchr(cell.at, ':', cell.length);
    if (!colon) return false;
    const size_t lead = digits_before(cell, (size_t)(colon - cell.at));
    size_t at = (size_t)(colon - cell.at) - lead, fields = 0;
    double first = 0;
    for (*seconds = 0; fields < 3; at++) {
        size_t length = digits_from(cell, at);
        if (length == 0 || length > 2) return false;
        if (width_of(cell, at + length, ".") || width_of(cell, at + length, ","))
            length += 1 + digits_from(cell, at + length + 1);
        double field = 0;
        if (!parse_as_typed((waza_text){cell.at + at, length}, WAZA_DECIMAL_POINT | WAZA_DECIMAL_COMMA, &field))
            return false;
        if (fields++ == 0) first = field;
        *seconds = 60 * *seconds + field;
        at += length;
        if (!width_of(cell, at, ":")) break;
    }
    if (at > cell.length) return false;
    const int half_day = waza_text_choice(waza_text_trim((waza_text){cell.at + at, cell.length - at}), "am|pm");
    if (half_day >= 0) *seconds += 12 * 3600 * (half_day - (first == 12));
    return fields >= 2;
}
