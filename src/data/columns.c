#include "data/columns.h"

#include "data/demos.h"
#include "data/names.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

typedef enum role { CHANNEL, TIME, COUNTER, EPISODE, WORDS, BLANK } role;

typedef struct planner {
    const waza_table *table;
    role *roles;
    const char **names;
    waza_column_plan *plan;
} planner;

typedef struct trend {
    bool whole, counts, even; // whole numbers; 0, 1, 2 or 1, 2, 3; rising in nearly equal steps
} trend;

static trend trend_of(const waza_table *table, size_t column) {
    enum { ROWS = 256 };
    trend seen = {true, true, true};
    waza_rows rows = table->body;
    double first = 0, last = 0, value = 0, shortest = INFINITY, longest = 0;
    size_t count = 0;
    for (; count < ROWS && waza_table_next(&rows); count++, last = value) {
        if (waza_table_value(table, &rows, column, &value, NULL) != WAZA_OK) break;
        if (count == 0) first = value;
        else shortest = fmin(shortest, value - last), longest = fmax(longest, value - last);
        seen.whole = seen.whole && value == floor(value);
        seen.counts = seen.counts && value == first + (double)count;
    }
    seen.counts = seen.counts && count >= 3 && (first == 0 || first == 1);
    seen.even = count >= 3 && first >= 0 && shortest > 0 && longest <= 1.5 * shortest;
    return seen;
}

static role role_of(const waza_table *table, size_t index, const waza_monitor *monitor) {
    const waza_column *column = &table->columns[index];
    const waza_name name = waza_name_split(column->name);
    if (column->kind == WAZA_COLUMN_CLOCK) return TIME;
    if (column->kind != WAZA_COLUMN_EMPTY && waza_names_episode(name)) return EPISODE;
    // A gripper that is recorded as words is reported, never dropped.
    if (column->kind == WAZA_COLUMN_TEXT) return waza_names_gripper(name) ? CHANNEL : WORDS;
    if (column->kind == WAZA_COLUMN_EMPTY) return *column->name ? WORDS : BLANK;
    if (waza_names_time(name)) return TIME;
    if (index == 0 && (waza_time_unit_of(name.unit) || waza_time_unit_of(waza_text_of(column->unit)))) return TIME;
    const bool named_counter = table->has_header && waza_names_counter(name);
    const bool may_keep_time = index == 0 || (index == 1 && !table->has_header && trend_of(table, 0).counts);
    if (!named_counter && (!may_keep_time || table->column_count == 1 || waza_name_axis(name) >= 0)) return CHANNEL;
    const trend seen = trend_of(table, index);
    if (named_counter ? seen.whole : seen.counts && index == 0) return COUNTER;
    if (!seen.even || !may_keep_time || index + 1 == table->column_count) return CHANNEL;
    if (*column->name) {
        waza_note(monitor, "%s: \"%s\" rises evenly, and is learnt; if it is the time, say so with --time", table->path,
                  column->name);
        return CHANNEL;
    }
    waza_note(monitor, "%s: column %zu has no name and rises evenly, so it is taken as the time", table->path,
              index + 1);
    return TIME;
}

static waza_status refuse_missing(const planner *p, waza_text name, waza_error *err) {
    char known[500] = "";
    for (size_t i = 0; i < p->table->column_count; i++)
        if (*p->names[i]) waza_list_add(known, sizeof known, p->names[i]);
    return waza_fail(err, WAZA_ERR_INPUT, "%s has no column \"%.*s\"; it has %s", p->table->path, WAZA_QUOTE(name),
                     known);
}

// Letter case counts only where two columns differ in nothing else.
static waza_status find_column(const planner *p, waza_text name, size_t *found, waza_error *err) {
    for (int exact = 1; exact >= 0; exact--) {
        size_t matches = 0;
        for (size_t i = 0; i < p->table->column_count; i++)
            if (waza_text_is(name, p->names[i]) && (!exact || strncmp(name.at, p->names[i], name.length) == 0))
                *found = i, matches++;
        if (matches == 1) return WAZA_OK;
        if (matches > 1)
            return waza_fail(err, WAZA_ERR_INPUT, "%s has %zu columns called \"%.*s\"", p->table->path, matches,
                             WAZA_QUOTE(name));
    }
    return refuse_missing(p, name, err);
}

static bool counts_nanoseconds(const char *name) {
    return waza_ends_with(name, "nanosec") || waza_ends_with(name, "nsec") || waza_ends_with(name, "nsecs");
}

// A column called plainly "t" or "time" comes before one like "execution_time".
static size_t main_time_column(const planner *p) {
    size_t found = WAZA_NO_COLUMN;
    for (size_t i = p->table->column_count; i-- > 0;)
        if (p->roles[i] == TIME) found = i;
    for (size_t i = p->table->column_count; i-- > 0;)
        if (p->roles[i] == TIME && waza_text_choice(waza_name_split(p->names[i]).stem, "t|time|timestamp|%time") >= 0)
            found = i;
    return found;
}

static waza_status plan_time(planner *p, const waza_recording_options *options, waza_error *err) {
    waza_column_plan *plan = p->plan;
    if (!options->time) plan->time = main_time_column(p);
    else if (strcasecmp(options->time, "none") != 0)
        WAZA_TRY(find_column(p, waza_text_of(options->time), &plan->time, err));
    if (plan->time == WAZA_NO_COLUMN) return WAZA_OK;
    p->roles[plan->time] = TIME;
    const waza_column *column = &p->table->columns[plan->time];
    const waza_name name = waza_name_split(column->name);
    const size_t next = plan->time + 1;
    if (next < p->table->column_count && counts_nanoseconds(p->names[next]) && !counts_nanoseconds(column->name) &&
        (waza_ends_with(column->name, "sec") || waza_ends_with(column->name, "secs")))
        plan->nanoseconds = next;
    const bool in_seconds = column->kind == WAZA_COLUMN_CLOCK || plan->nanoseconds != WAZA_NO_COLUMN;
    const waza_time_unit stated[] = {in_seconds ? WAZA_TIME_SECONDS : WAZA_TIME_AUTO, options->time_unit,
                                     waza_time_unit_of(name.unit), waza_time_unit_of(waza_text_of(column->unit)),
                                     waza_time_unit_of(name.stem)};
    for (size_t i = 0; i < WAZA_COUNT(stated) && !plan->time_unit; i++) plan->time_unit = stated[i];
    return WAZA_OK;
}

static void add_channel(planner *p, size_t column) {
    waza_column_plan *plan = p->plan;
    for (size_t i = 0; i < plan->channel_count; i++)
        if (plan->channels[i] == column) return;
    plan->names[plan->channel_count] = p->names[column];
    plan->channels[plan->channel_count++] = column;
}

static bool add_matching(planner *p, waza_text pattern) {
    bool any = false;
    for (size_t i = 0; i < p->table->column_count; i++)
        if (p->roles[i] == CHANNEL && waza_pattern_matches(pattern, p->names[i])) add_channel(p, i), any = true;
    return any;
}

static waza_status add_named(planner *p, waza_text name, waza_error *err) {
    size_t column = 0;
    WAZA_TRY(find_column(p, name, &column, err));
    if (column != p->plan->time) add_channel(p, column);
    return WAZA_OK;
}

static waza_status choose_channels(planner *p, const char *columns, const waza_monitor *monitor, waza_error *err) {
    waza_text rest = waza_text_of(columns), item;
    while (waza_text_next(&rest, ',', &item)) {
        if (!memchr(item.at, '*', item.length)) WAZA_TRY(add_named(p, item, err));
        else if (!add_matching(p, item)) return refuse_missing(p, item, err);
    }
    if (columns) return WAZA_OK;
    if (add_matching(p, waza_text_of("actual_q_*"))) {
        waza_note(monitor, "%s is an RTDE log: reading actual_q_*; --columns chooses others", p->table->path);
        return WAZA_OK;
    }
    char skipped[300] = "";
    for (size_t i = 0; i < p->table->column_count; i++) {
        if (p->roles[i] == CHANNEL) WAZA_TRY(add_named(p, waza_text_of(p->names[i]), err));
        if (p->roles[i] == WORDS) waza_list_add(skipped, sizeof skipped, *p->names[i] ? p->names[i] : "(no name)");
    }
    if (*skipped) waza_note(monitor, "%s: leaving out what holds no numbers: %s", p->table->path, skipped);
    return WAZA_OK;
}

static waza_status choose_wanted(planner *p, const char *columns, waza_wanted wanted, waza_error *err) {
    waza_column_plan *plan = p->plan;
    if (wanted.same_as) WAZA_TRY(choose_channels(p, columns, NULL, err));
    const size_t own_count = plan->channel_count;
    plan->channel_count = 0;
    for (size_t i = 0; i < wanted.count; i++) WAZA_TRY(add_named(p, waza_text_of(wanted.names[i]), err));
    if (plan->channel_count == wanted.count && own_count <= wanted.count) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_INPUT, "%s has other columns than %s; choose those to learn with --columns",
                     p->table->path, wanted.same_as ? wanted.same_as : "the skill");
}

waza_status waza_plan_columns(const waza_table *table, const waza_recording_options *options, waza_wanted wanted,
                              const waza_monitor *monitor, waza_arena *arena, waza_column_plan *plan, waza_error *err) {
    const size_t count = table->column_count;
    *plan = (waza_column_plan){WAZA_NO_COLUMN,
                               WAZA_NO_COLUMN,
                               WAZA_NO_COLUMN,
                               WAZA_TIME_AUTO,
                               WAZA_NEW(arena, size_t, count),
                               WAZA_NEW(arena, const char *, count),
                               0};
    planner p = {table, WAZA_NEW(arena, role, count), WAZA_NEW(arena, const char *, count), plan};
    if (arena->failed) return waza_out_of_memory(err);
    for (size_t i = 0, unnamed = 0; i < count; i++) {
        p.roles[i] = role_of(table, i, options->time || options->columns ? NULL : monitor);
        p.names[i] = table->columns[i].name;
        if (p.roles[i] == TIME && options->time && !*p.names[i] && table->columns[i].kind == WAZA_COLUMN_NUMBER)
            p.roles[i] = CHANNEL; // the guess gives way to the option
        if (p.roles[i] == CHANNEL && !*p.names[i]) p.names[i] = waza_default_channel_name(unnamed++, arena);
        if (p.roles[i] == EPISODE && plan->episode == WAZA_NO_COLUMN) plan->episode = i;
    }
    if (arena->failed) return waza_out_of_memory(err);
    WAZA_TRY(plan_time(&p, options, err));
    WAZA_TRY(wanted.count ? choose_wanted(&p, options->columns, wanted, err)
                          : choose_channels(&p, options->columns, monitor, err));
    if (plan->channel_count == 0)
        return waza_fail(err, WAZA_ERR_INPUT, "%s has no column to learn, besides its time or counter", table->path);
    if (plan->channel_count > WAZA_MAX_CHANNELS)
        return waza_fail(err, WAZA_ERR_INPUT, "%s has %zu channels; the limit is %d", table->path, plan->channel_count,
                         WAZA_MAX_CHANNELS);
    return WAZA_OK;
}
