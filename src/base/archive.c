#include "base/archive.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/pages.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

// The checksum comes first, so it can be verified before anything is parsed. It covers the file with its digits zeroed.
static const char OPENING[] = "{\"__metadata__\":{\"checksum\":\"";
static const char BLANK_CHECKSUM[] = "0000000000000000";
enum {
    LENGTH_SIZE = sizeof(uint64_t),
    CHECKSUM_AT = LENGTH_SIZE + sizeof OPENING - 1,
    CHECKSUM_DIGITS = sizeof BLANK_CHECKSUM - 1,
};

static void stamp_checksum(char *file, size_t size) {
    char digits[CHECKSUM_DIGITS + 1];
    memcpy(file + CHECKSUM_AT, BLANK_CHECKSUM, CHECKSUM_DIGITS);
    snprintf(digits, sizeof digits, "%016" PRIx64, waza_digest(file, size, 0));
    memcpy(file + CHECKSUM_AT, digits, CHECKSUM_DIGITS);
}

void waza_archive_add(waza_archive *archive, waza_array array) {
    waza_array *items =
        waza_arena_grow(&archive->arena, (void *)archive->arrays.items, archive->arrays.count, sizeof array);
    if (!items) return;
    items[archive->arrays.count++] = array;
    archive->arrays.items = items;
}

waza_status waza_archive_write(waza_archive *archive, waza_error *err) {
    char *text = NULL, *file = NULL;
    size_t size = 0;
    if (archive->arena.failed) return waza_out_of_memory(err);
    WAZA_TRY(waza_json_finish(json_incref(archive->metadata), &text, err));
    json_t *metadata = json_pack("{ss ss}", "checksum", BLANK_CHECKSUM, "waza", text);
    free(text);
    WAZA_TRY(waza_safetensors_build(&archive->arrays, metadata, &archive->arena, &file, &size, err));
    stamp_checksum(file, size);
    return waza_file_write(archive->path, file, size, err);
}

static bool opens_like_a_skill(const char *file, size_t size) {
    return size >= CHECKSUM_AT + CHECKSUM_DIGITS && memcmp(file + LENGTH_SIZE, OPENING, sizeof OPENING - 1) == 0;
}

bool waza_is_archive(const char *path) {
    if (waza_ends_with(path, ".waza")) return true;
    struct stat info;
    FILE *stream = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "rbe") : NULL; // never drain a pipe
    if (!stream) return false;
    char start[CHECKSUM_AT + CHECKSUM_DIGITS];
    const size_t size = fread(start, 1, sizeof start, stream);
    fclose(stream);
    return opens_like_a_skill(start, size);
}

waza_status waza_archive_read(waza_archive *archive, waza_error *err) {
    char *file = NULL;
    size_t size = 0;
    WAZA_TRY(waza_pages_map(archive->path, WAZA_MAX_SAFETENSORS_SIZE, &archive->arena, &file, &size, err));
    if (!opens_like_a_skill(file, size)) return waza_damaged(archive, err, "it does not begin with a checksum");
    char stored[CHECKSUM_DIGITS];
    memcpy(stored, file + CHECKSUM_AT, sizeof stored);
    stamp_checksum(file, size);
    if (memcmp(stored, file + CHECKSUM_AT, sizeof stored) != 0)
        return waza_damaged(archive, err, "its checksum does not match its contents");
    waza_pages_forget(file, size);

    const json_t *metadata = NULL;
    WAZA_TRY(waza_safetensors_parse(archive->path, file, size, &archive->arena, &archive->arrays, &metadata, err));
    json_error_t problem;
    archive->metadata =
        json_loads(json_string_value(json_object_get(metadata, "waza")), JSON_REJECT_DUPLICATES, &problem);
    return archive->metadata ? WAZA_OK : waza_damaged(archive, err, problem.text);
}

waza_status waza_archive_take(const waza_archive *archive, waza_array wanted, waza_arena *arena, double **values,
                              waza_error *err) {
    const waza_array *found = waza_arrays_find(&archive->arrays, wanted.name);
    bool valid = found && found->element == WAZA_FLOAT64 && waza_array_has_shape(found, wanted.rank, wanted.shape);
    if (valid) {
        const size_t count = waza_array_count(found);
        *values = WAZA_COPY(arena, double, found->values, count);
        if (!*values) return waza_out_of_memory(err);
        for (size_t i = 0; i < count; i++) valid = valid && isfinite((*values)[i]);
    }
    if (valid) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_INPUT, "%s is damaged: its tensor \"%s\" is missing, misshapen or not finite",
                     archive->path, wanted.name);
}

void waza_archive_release(waza_archive *archive) {
    json_decref(archive->metadata);
    waza_arena_release(&archive->arena);
}
