// Finds a back end by name. cpu/ is compiled once for each instruction set.
#include "nn/backend.h"

#include "base/text.h"
#include "nn/onednn.h"

#include <dlfcn.h>

extern const waza_nn_backend waza_nn_cpu_avx512, waza_nn_cpu_avx2, waza_nn_cpu_onednn;

static waza_status load_cuda(const waza_nn_backend **backend, waza_error *err) {
    void *module = dlopen("libwaza_cuda.so", RTLD_NOW | RTLD_LOCAL);
    typedef const waza_nn_backend *table_function(void);
    table_function *table = module ? (table_function *)dlsym(module, "waza_nn_cuda") : NULL;
    if (!table)
        return waza_fail(err, WAZA_ERR_SYSTEM, "the cuda back end needs waza built with CUDA and cuDNN: %s", dlerror());
    *backend = table();
    return WAZA_OK;
}

waza_status waza_nn_find_backend(const char *name, const waza_nn_backend **backend, waza_error *err) {
    const waza_text wanted = waza_text_of(name);
    if (waza_text_is(wanted, "cuda")) return load_cuda(backend, err);
    const bool best = waza_text_is(wanted, "cpu");
    *backend = waza_text_is(wanted, "reference") ? &waza_nn_reference : NULL;
#ifdef __x86_64__
    if ((best || waza_text_is(wanted, "avx2")) && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        *backend = &waza_nn_cpu_avx2;
    if ((best || waza_text_is(wanted, "avx512")) && __builtin_cpu_supports("avx512vnni") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        *backend = &waza_nn_cpu_avx512;
#endif
    if (*backend) return WAZA_OK;
    if (!best && !waza_text_is(wanted, "onednn"))
        return waza_fail(err, WAZA_ERR_ARGUMENT, "this processor cannot run the %s back end", name);
    *backend = &waza_nn_cpu_onednn;
    return waza_nn_load_onednn() ? WAZA_OK : waza_fail(err, WAZA_ERR_SYSTEM, "cannot load oneDNN (libdnnl.so.3)");
}
