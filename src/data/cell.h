// The text of one table cell, as a value.
#pragma once

#include "base/text.h"

// The marks that a file uses before decimals, as bits. The other one, if any, may group thousands.
enum { WAZA_DECIMAL_POINT = 1, WAZA_DECIMAL_COMMA = 2 };

// The mark that `cell` proves to be a decimal one, or 0: "1,234" proves nothing.
int waza_cell_decimal_mark(waza_text cell);
// Numbers, and true or false. Fails for "1,234" if no `marks` are known.
bool waza_cell_number(waza_text cell, int marks, double *value);
// Seconds into the day of a cell such as "12:00:01.5", with any date before it and any zone after it.
bool waza_cell_clock(waza_text cell, double *seconds);
