// Compiled with -mavx2. Packaged builds of xxHash stop at SSE2, where the digest is a third of a ProMP's fit.
#include "base/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t waza_digest_avx2(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}
