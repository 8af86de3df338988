#include <waza/base.h>

#include <omp.h>
#include <stdlib.h>

const char *waza_version(void) {
    return WAZA_VERSION;
}

void waza_set_threads(int count) {
    omp_set_num_threads(count > 0 ? count : omp_get_num_procs());
}

void waza_free(char *text) {
    free(text);
}
