// The method table.
#include "skill/methods.h"

#include "base/options.h"
#include "base/text.h"
#include "motion/methods.h"
#include "policy/methods.h"

#include <stdlib.h>

static const waza_method *const METHODS[] = {
    &waza_promp_method,
    &waza_dmp_method,
    &waza_act_method,
};

const waza_method_info *waza_method_at(size_t index) {
    return index < WAZA_COUNT(METHODS) ? &METHODS[index]->info : NULL;
}

const waza_method *waza_method_named(const char *name) {
    for (size_t i = 0; i < WAZA_COUNT(METHODS); i++)
        if (waza_text_is(waza_text_of(name), METHODS[i]->info.name)) return METHODS[i];
    return NULL;
}

waza_status waza_method_find(const char *name, const waza_method_info **out, waza_error *err) {
    const waza_method *method = waza_method_named(name);
    *out = method ? &method->info : NULL;
    if (method) return WAZA_OK;
    char known[400] = "";
    for (size_t i = 0; i < WAZA_COUNT(METHODS); i++) waza_list_add(known, sizeof known, METHODS[i]->info.name);
    return waza_fail(err, WAZA_ERR_ARGUMENT, "there is no method \"%s\"; the methods are %s", name, known);
}

waza_status waza_learn(const char *method, const waza_inputs *inputs, const void *options, const waza_monitor *monitor,
                       waza_skill **out, waza_error *err) {
    *out = NULL;
    const waza_method_info *info = NULL;
    WAZA_TRY(waza_method_find(method, &info, err));
    if (!info->options)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s is not learnt from files; train it from C or Python", info->name);
    void *checked = malloc(info->options->size);
    if (!checked) return waza_out_of_memory(err);
    waza_status status = waza_options_take(info->options, options, checked, err);
    if (status == WAZA_OK) status = waza_method_named(method)->learn(inputs, checked, monitor, out, err);
    free(checked);
    return status;
}
