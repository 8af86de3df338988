#include "base/method.h"

void waza_skill_destroy(waza_skill *skill) {
    if (skill) waza_arena_release(&skill->arena);
}
