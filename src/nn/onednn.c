#include "nn/onednn.h"

#include <dlfcn.h>
#include <math.h>
#include <oneapi/dnnl/dnnl.h>
#include <pthread.h>

// NOLINTNEXTLINE(readability-redundant-parentheses): they belong to __typeof__
typedef __typeof__(dnnl_sgemm) sgemm_function;
static sgemm_function *sgemm; // set once, as the dynamic linker would

static void find_sgemm(void) {
    void *library = dlopen("libdnnl.so.3", RTLD_NOW | RTLD_LOCAL);
    if (library) sgemm = (sgemm_function *)dlsym(library, "dnnl_sgemm");
}

bool waza_nn_load_onednn(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_sgemm);
    return sgemm != NULL;
}

void waza_nn_onednn_product(size_t rows, size_t columns, size_t depth, const float *a, size_t a_row, size_t a_step,
                            const float *b, size_t b_step, float *c, size_t c_row, bool accumulate) {
    const bool plain = a_step == 1;
    if (sgemm(plain ? 'N' : 'T', 'N', (dnnl_dim_t)rows, (dnnl_dim_t)columns, (dnnl_dim_t)depth, 1, a,
              (dnnl_dim_t)(plain ? a_row : a_step), b, (dnnl_dim_t)b_step, accumulate, c,
              (dnnl_dim_t)c_row) == dnnl_success)
        return;
    // It ran out of memory. Every caller refuses a result that is not finite.
    for (size_t i = 0; i < rows * columns; i++) c[i / columns * c_row + i % columns] = NAN;
}
