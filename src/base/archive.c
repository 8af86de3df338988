#include "base/archive.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <waza/skill.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors is little-endian");

// The checksum comes first, so it can be verified before anything is parsed. It covers the file with its digits zeroed.
static const char OPENING[] = "{\"__metadata__\":{\"checksum\":\"";
static const char BLANK_CHECKSUM[] = "0000000000000000";
enum {
    LENGTH_SIZE = sizeof(uint64_t),
    CHECKSUM_AT = LENGTH_SIZE + sizeof OPENING - 1,
    CHECKSUM_DIGITS = sizeof BLANK_CHECKSUM - 1,
    MAX_HEADER_SIZE = 100000000, // safetensors' own limit
};
static const size_t MAX_FILE_SIZE = (size_t)4 << 30;

static size_t byte_count(const waza_tensor *tensor) {
    size_t bytes = sizeof(double);
    for (size_t i = 0; i < tensor->rank; i++)
        if (__builtin_mul_overflow(bytes, tensor->shape[i], &bytes)) return SIZE_MAX;
    return bytes;
}

static json_t *tensor_entry(const waza_tensor *tensor, size_t offset) {
    json_t *shape = json_array();
    for (size_t i = 0; i < tensor->rank; i++) waza_json_push(&shape, json_integer((json_int_t)tensor->shape[i]));
    const size_t end = offset + byte_count(tensor);
    return json_pack("{ss so s[II]}", "dtype", "F64", "shape", shape, "data_offsets", (json_int_t)offset,
                     (json_int_t)end);
}

static void stamp_checksum(char *file, size_t size) {
    char digits[CHECKSUM_DIGITS + 1];
    memcpy(file + CHECKSUM_AT, BLANK_CHECKSUM, CHECKSUM_DIGITS);
    snprintf(digits, sizeof digits, "%016" PRIx64, waza_digest(file, size, 0));
    memcpy(file + CHECKSUM_AT, digits, CHECKSUM_DIGITS);
}

void waza_archive_add(waza_archive *archive, waza_tensor tensor) {
    waza_tensor *tensors = waza_arena_grow(&archive->arena, archive->tensors, archive->tensor_count, sizeof tensor);
    if (!tensors) return;
    tensors[archive->tensor_count++] = tensor;
    archive->tensors = tensors;
}

static waza_status header_text(const waza_archive *archive, char **text, size_t *data_size, waza_error *err) {
    char *metadata = NULL;
    WAZA_TRY(waza_json_finish(json_incref(archive->metadata), &metadata, err));
    json_t *header = json_pack("{s{ss ss}}", "__metadata__", "checksum", BLANK_CHECKSUM, "waza", metadata);
    free(metadata);
    for (size_t i = 0; i < archive->tensor_count; i++) {
        waza_json_put(&header, archive->tensors[i].name, tensor_entry(&archive->tensors[i], *data_size));
        *data_size += byte_count(&archive->tensors[i]);
    }
    return waza_json_finish(header, text, err);
}

waza_status waza_archive_write(waza_archive *archive, waza_error *err) {
    char *header = NULL;
    size_t data_size = 0;
    WAZA_TRY(header_text(archive, &header, &data_size, err));
    const size_t text_size = strlen(header);
    const uint64_t header_size = (text_size + 7) / 8 * 8; // padded with spaces, so that the data is aligned
    const size_t size = LENGTH_SIZE + header_size + data_size;
    char *file = WAZA_NEW(&archive->arena, char, size);
    if (file) {
        memcpy(file, &header_size, LENGTH_SIZE);
        memset(mempcpy(file + LENGTH_SIZE, header, text_size), ' ', header_size - text_size);
    }
    free(header);
    if (!file || archive->arena.failed) return waza_out_of_memory(err);
    char *data = file + LENGTH_SIZE + header_size;
    for (size_t i = 0; i < archive->tensor_count; i++) {
        const size_t bytes = byte_count(&archive->tensors[i]);
        if (bytes) memcpy(data, archive->tensors[i].values, bytes);
        data += bytes;
    }
    stamp_checksum(file, size);

    waza_output output;
    WAZA_TRY(waza_output_open(&output, archive->path, err));
    fwrite(file, 1, size, output.stream);
    return waza_output_close(&output, WAZA_OK, err);
}

static bool opens_like_a_skill(const char *file, size_t size) {
    return size >= CHECKSUM_AT + CHECKSUM_DIGITS && memcmp(file + LENGTH_SIZE, OPENING, sizeof OPENING - 1) == 0;
}

bool waza_is_skill_file(const char *path) {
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
    WAZA_TRY(waza_file_read(archive->path, MAX_FILE_SIZE, &archive->arena, &file, &size, err));
    if (!opens_like_a_skill(file, size)) return waza_damaged(archive, err, "it does not begin with a checksum");
    char stored[CHECKSUM_DIGITS];
    memcpy(stored, file + CHECKSUM_AT, sizeof stored);
    stamp_checksum(file, size);
    if (memcmp(stored, file + CHECKSUM_AT, sizeof stored) != 0)
        return waza_damaged(archive, err, "its checksum does not match its contents");

    uint64_t header_size = 0;
    memcpy(&header_size, file, LENGTH_SIZE);
    if (header_size > size - LENGTH_SIZE || header_size > MAX_HEADER_SIZE)
        return waza_damaged(archive, err, "its header is too long");
    archive->data = file + LENGTH_SIZE + header_size;
    archive->data_size = size - LENGTH_SIZE - header_size;
    json_error_t problem;
    archive->header = json_loadb(file + LENGTH_SIZE, header_size, JSON_REJECT_DUPLICATES, &problem);
    const char *metadata = NULL;
    if (!archive->header || json_unpack_ex(archive->header, &problem, 0, "{s{ss}}", "__metadata__", "waza", &metadata))
        return waza_damaged(archive, err, problem.text);
    archive->metadata = json_loads(metadata, JSON_REJECT_DUPLICATES, &problem);
    return archive->metadata ? WAZA_OK : waza_damaged(archive, err, problem.text);
}

waza_status waza_archive_take(const waza_archive *archive, waza_tensor wanted, waza_arena *arena, double **values,
                              waza_error *err) {
    const json_t *entry = json_object_get(archive->header, wanted.name);
    const size_t offset = (size_t)json_integer_value(json_array_get(json_object_get(entry, "data_offsets"), 0));
    const size_t bytes = byte_count(&wanted), count = bytes / sizeof(double);
    bool valid = offset <= archive->data_size && bytes <= archive->data_size - offset;
    json_t *expected = valid ? tensor_entry(&wanted, offset) : NULL;
    valid = json_equal(entry, expected);
    json_decref(expected);
    if (valid) {
        *values = WAZA_COPY(arena, double, archive->data + offset, count);
        if (!*values) return waza_out_of_memory(err);
        for (size_t i = 0; i < count; i++) valid = valid && isfinite((*values)[i]);
    }
    if (valid) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_INPUT, "%s is damaged: its tensor \"%s\" is missing, misshapen or not finite",
                     archive->path, wanted.name);
}

void waza_archive_release(waza_archive *archive) {
    json_decref(archive->metadata);
    json_decref(archive->header);
    waza_arena_release(&archive->arena);
}
