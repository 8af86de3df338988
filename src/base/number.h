// Numbers to and from text: exact, and the same in every locale.
#pragma once

#include <waza/base.h>

enum { WAZA_NUMBER_SIZE = 32 };

// True if all `length` characters are one number, which may be NaN or infinite.
WAZA_API bool waza_number_parse(const char *text, size_t length, double *value);
// Writes the shortest text that reads back as `value`, with no terminator, and returns its length.
WAZA_API size_t waza_number_format(double value, char text[WAZA_NUMBER_SIZE]);
