// The one C++ file: <charconv> is several times faster than strtod and printf, and ignores the host's locale.
#include "base/number.h"

#include <charconv>

bool waza_number_parse(const char *text, size_t length, double *value) {
    const char *end = text + length;
    if (length > 1 && text[0] == '+' && text[1] != '-') text++;
    const std::from_chars_result result = std::from_chars(text, end, *value);
    return result.ec == std::errc() && result.ptr == end;
}

size_t waza_number_format(double value, char text[WAZA_NUMBER_SIZE]) {
    return static_cast<size_t>(std::to_chars(text, text + WAZA_NUMBER_SIZE, value).ptr - text);
}
