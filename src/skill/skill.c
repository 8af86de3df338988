// What is done to a skill of any method.
#include "base/json.h"
#include "policy/methods.h"
#include "skill/methods.h"

enum { FORMAT_VERSION = 1 };

const waza_method_info *waza_skill_method(const waza_skill *skill) {
    return &skill->method->info;
}

waza_status waza_skill_save(const waza_skill *skill, const char *path, waza_error *err) {
    waza_archive archive = {.path = path};
    archive.metadata = json_pack("{si ss}", "format", FORMAT_VERSION, "method", skill->method->info.name);
    skill->method->save(skill, &archive);
    const waza_status status = waza_archive_write(&archive, err);
    waza_archive_release(&archive);
    return status;
}

static waza_status load(waza_archive *archive, waza_skill **out, waza_error *err) {
    WAZA_TRY(waza_archive_read(archive, err));
    int format = 0;
    const char *name = NULL;
    if (json_unpack(archive->metadata, "{si ss}", "format", &format, "method", &name) != 0 || format < 1)
        return waza_damaged(archive, err, "it names no format version and method");
    const waza_method *method = waza_method_named(name);
    if (format > FORMAT_VERSION || !method)
        return waza_fail(err, WAZA_ERR_INPUT, "%s (format %d, method \"%s\") needs a newer waza than %s", archive->path,
                         format, name, waza_version());
    return method->load(method, archive, out, err);
}

waza_status waza_skill_load(const char *path, waza_skill **out, waza_error *err) {
    *out = NULL;
    if (waza_is_checkpoint(path)) return waza_checkpoint_import(path, out, err);
    waza_archive archive = {.path = path};
    const waza_status status = load(&archive, out, err);
    waza_archive_release(&archive);
    return status;
}

bool waza_is_skill_file(const char *path) {
    return waza_is_archive(path) || waza_is_checkpoint(path);
}

waza_status waza_skill_describe(const waza_skill *skill, char **json, waza_error *err) {
    const waza_method_info *info = &skill->method->info;
    json_t *description = json_pack("{ss ss ss}", "kind", "skill", "method", info->name, "family", info->family);
    skill->method->describe(skill, &description);
    return waza_json_finish(description, json, err);
}

waza_status waza_skill_controller(const waza_skill *skill, double rate, waza_controller **out, waza_error *err) {
    *out = NULL;
    if (!(rate >= 1e-3 && rate <= 1e6))
        return waza_fail(err, WAZA_ERR_ARGUMENT, "a controller's rate is %g Hz; it must be from 0.001 to 1e6", rate);
    return skill->method->controller(skill, rate, out, err);
}
