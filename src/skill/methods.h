#pragma once

#include "base/method.h"

// NULL if there is none.
const waza_method *waza_method_named(const char *name);
