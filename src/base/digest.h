// XXH3: tells damaged or different bytes apart. It is no defence against forgery.
#pragma once

#include <waza/base.h>

// Pass an earlier digest as `seed` to chain several pieces.
uint64_t waza_digest(const void *bytes, size_t size, uint64_t seed);
uint64_t waza_digest_avx2(const void *bytes, size_t size, uint64_t seed); // x86-64 only; the same result
