// Gathers the files and folders that a user names into one set of demonstrations.
#include "base/options.h"
#include "data/demos.h"
#include "data/recording.h"

#include <dirent.h>
#include <errno.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const waza_option RECORDING_OPTIONS[] = {
    WAZA_TEXT(waza_recording_options, columns, "columns",
              "The columns to use: names or * patterns, with commas between"),
    WAZA_TEXT(waza_recording_options, time, "time", "The time column, or none; by default it is recognised"),
    WAZA_CHOICE(waza_recording_options, time_unit, "time-unit", "auto|s|ms|us|ns", "The unit of the time column"),
    WAZA_NUMBER(waza_recording_options, rate, "rate", 0, 1e-3, 1e6,
                "Samples a second where there is no time column (100)"),
};
const waza_option_table waza_recording_table = WAZA_TABLE(waza_recording_options, RECORDING_OPTIONS, NULL);

// Below this many bytes, starting threads takes longer than they save.
enum { PARALLEL_BYTES = 1 << 20 };

typedef struct read_demos {
    waza_demos demos;
    waza_arena arena;
    const char **files;
    waza_recording *recordings; // one for each file
    size_t file_count, bytes;
} read_demos;

static waza_status add_file(read_demos *set, const char *path, const struct stat *info, waza_error *err) {
    if (set->file_count == WAZA_MAX_DEMOS) return waza_fail(err, WAZA_ERR_INPUT, "more than %d files", WAZA_MAX_DEMOS);
    const char **files =
        (const char **)waza_arena_grow(&set->arena, (void *)set->files, set->file_count, sizeof *files);
    if (!files) return waza_out_of_memory(err);
    files[set->file_count++] = path;
    set->files = files;
    set->bytes += (size_t)info->st_size;
    return WAZA_OK;
}

static bool has_ending(const char *name, const char *endings) {
    const char *dot = strrchr(name, '.');
    return dot && name[0] != '.' && name[0] != '~' && waza_text_choice(waza_text_of(dot + 1), endings) >= 0;
}

static waza_status add_entries(read_demos *set, const char *folder, struct dirent **entries, int count,
                               const char *endings, waza_error *err) {
    for (int i = 0; i < count; i++) {
        if (!has_ending(entries[i]->d_name, endings)) continue;
        const size_t size = strlen(folder) + strlen(entries[i]->d_name) + 2;
        char *path = WAZA_NEW(&set->arena, char, size);
        if (!path) return waza_out_of_memory(err);
        snprintf(path, size, "%s%s%s", folder, waza_ends_with(folder, "/") ? "" : "/", entries[i]->d_name);
        struct stat info = {0};
        if (stat(path, &info) != 0 || !S_ISDIR(info.st_mode)) WAZA_TRY(add_file(set, path, &info, err));
    }
    return WAZA_OK;
}

// Other text files count only where there are no CSV files, beside which they are mostly notes.
static waza_status add_folder(read_demos *set, const char *folder, waza_error *err) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0) return waza_fail(err, WAZA_ERR_IO, "cannot list %s: %s", folder, strerror(errno));
    const size_t before = set->file_count;
    waza_status status = add_entries(set, folder, entries, count, "csv|tsv", err);
    if (status == WAZA_OK && set->file_count == before)
        status = add_entries(set, folder, entries, count, "txt|dat|log", err);
    for (int i = 0; i < count; i++) free(entries[i]);
    free((void *)entries);
    if (status != WAZA_OK || set->file_count > before) return status;
    return waza_fail(err, WAZA_ERR_INPUT,
                     "%s holds no .csv, .tsv, .txt, .dat or .log file; folders in it are not searched", folder);
}

// Threads finish in any order, but the error is always that of the first bad file.
static waza_status read_other_files(read_demos *set, const waza_recording_options *options, waza_wanted wanted,
                                    const waza_monitor *monitor, waza_error *err) {
    waza_status status = WAZA_OK;
    size_t first_bad = SIZE_MAX;
#pragma omp parallel for schedule(dynamic) if (set->bytes > PARALLEL_BYTES)
    for (size_t i = 1; i < set->file_count; i++) {
        size_t bad = 0;
#pragma omp atomic read
        bad = first_bad;
        if (bad < i) continue;
        waza_error own = {0};
        if (omp_get_thread_num() == 0) waza_progress(monitor, "reading", i, set->file_count, &own);
        if (!own.status) waza_recording_read(set->files[i], options, wanted, NULL, &set->recordings[i], &own);
        if (!own.status) continue;
#pragma omp critical
        if (i < first_bad) {
#pragma omp atomic write
            first_bad = i;
            status = own.status;
            if (err) *err = own;
        }
    }
    return status;
}

static waza_status join_episodes(read_demos *set, const waza_recording_options *options, const waza_monitor *monitor,
                                 waza_error *err) {
    size_t count = 0, untimed = 0;
    for (size_t i = 0; i < set->file_count; i++) count += set->recordings[i].episode_count;
    waza_trajectory *items = WAZA_NEW(&set->arena, waza_trajectory, count);
    if (!items) return waza_out_of_memory(err);
    set->demos = (waza_demos){0, items, set->recordings[0].channel_count, set->recordings[0].names, options->rate};
    for (size_t i = 0; i < set->file_count; i++)
        for (size_t j = 0; j < set->recordings[i].episode_count; j++) {
            items[set->demos.count++] = set->recordings[i].episodes[j];
            untimed += !set->recordings[i].episodes[j].time;
        }
    if (untimed && items[0].time && options->rate == 0)
        waza_note(monitor, "%zu recordings have no time column: taking %d Hz; --rate gives another", untimed,
                  WAZA_DEFAULT_RATE);
    return WAZA_OK;
}

static waza_status read_all(read_demos *set, const waza_inputs *inputs, const waza_recording_options *given,
                            waza_wanted wanted, const waza_monitor *monitor, waza_error *err) {
    waza_recording_options options;
    WAZA_TRY(waza_options_take(&waza_recording_table, given, &options, err));
    for (size_t i = 0; i < inputs->path_count; i++) {
        const char *path = inputs->paths[i];
        struct stat info;
        if (stat(path, &info) != 0) return waza_fail(err, WAZA_ERR_IO, "cannot open %s: %s", path, strerror(errno));
        WAZA_TRY(S_ISDIR(info.st_mode) ? add_folder(set, path, err) : add_file(set, path, &info, err));
    }
    if (set->file_count == 0) return waza_fail(err, WAZA_ERR_ARGUMENT, "no recordings were named");
    set->recordings = WAZA_NEW(&set->arena, waza_recording, set->file_count);
    if (!set->recordings) return waza_out_of_memory(err);
    const waza_recording *first = &set->recordings[0];
    WAZA_TRY(waza_recording_read(set->files[0], &options, wanted, monitor, set->recordings, err));
    if (wanted.count == 0) wanted = (waza_wanted){first->names, first->channel_count, set->files[0]};
    WAZA_TRY(read_other_files(set, &options, wanted, monitor, err));
    return join_episodes(set, &options, monitor, err);
}

waza_status waza_inputs_open(const waza_inputs *inputs, const waza_recording_options *options, const char *const *names,
                             size_t name_count, const waza_monitor *monitor, const waza_demos **demos,
                             waza_demos **owned, waza_error *err) {
    *owned = NULL;
    *demos = inputs->demos;
    if (*demos) return WAZA_OK;
    read_demos *set = calloc(1, sizeof *set);
    if (!set) return waza_out_of_memory(err);
    const waza_status status = read_all(set, inputs, options, (waza_wanted){names, name_count, NULL}, monitor, err);
    if (status == WAZA_OK) *demos = *owned = &set->demos;
    else waza_demos_destroy(&set->demos);
    return status;
}

waza_status waza_demos_read(const char *const *paths, size_t path_count, const waza_recording_options *options,
                            const waza_monitor *monitor, waza_demos **out, waza_error *err) {
    const waza_demos *demos = NULL;
    return waza_inputs_open(&(waza_inputs){paths, path_count, NULL}, options, NULL, 0, monitor, &demos, out, err);
}

void waza_demos_destroy(waza_demos *demos) {
    read_demos *set = (read_demos *)demos;
    if (!set) return;
    for (size_t i = 0; set->recordings && i < set->file_count; i++) waza_arena_release(&set->recordings[i].arena);
    waza_arena_release(&set->arena);
    free(set);
}
