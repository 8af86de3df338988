#include "data/names.h"

#include <ctype.h>
#include <strings.h>

static bool ends_in(waza_text text, const char *endings) {
    waza_text rest = waza_text_of(endings), ending;
    while (waza_text_next(&rest, '|', &ending))
        if (text.length >= ending.length &&
            strncasecmp(text.at + text.length - ending.length, ending.at, ending.length) == 0)
            return true;
    return false;
}

static bool holds(waza_text text, const char *words) {
    for (; text.length; text.length--)
        if (ends_in(text, words)) return true;
    return false;
}

static bool is_one_of(waza_text text, const char *words) {
    return waza_text_choice(text, words) >= 0;
}

waza_time_unit waza_time_unit_of(waza_text unit) {
    if (is_one_of(unit, "s|sec|secs|seconds")) return WAZA_TIME_SECONDS;
    if (is_one_of(unit, "ms|msec|millis|milliseconds")) return WAZA_TIME_MILLISECONDS;
    if (is_one_of(unit, "us|µs|μs|usec|micros|microseconds")) return WAZA_TIME_MICROSECONDS;
    if (is_one_of(unit, "ns|nsec|nsecs|nanos|nanosec|nanoseconds")) return WAZA_TIME_NANOSECONDS;
    return WAZA_TIME_AUTO;
}

waza_name waza_name_split(const char *name) {
    const waza_text whole = waza_text_of(name);
    const bool bracketed = ends_in(whole, ")|]");
    size_t at = whole.length;
    while (at > 0 && !strchr(bracketed ? "([" : "_/ ", name[at - 1])) at--;
    const waza_text unit = {name + at, whole.length - at - (bracketed && at > 0)};
    const bool known = waza_time_unit_of(unit) || is_one_of(unit, "m|cm|mm|rad|radians|deg|degrees");
    const bool index = unit.length && isdigit((unsigned char)*unit.at); // as in "q[0]"
    if (at < 2 || !(known || (bracketed && !index))) return (waza_name){whole, {"", 0}};
    return (waza_name){waza_text_trim((waza_text){name, at - 1}), waza_text_trim(unit)};
}

bool waza_names_time(waza_name name) {
    if (is_one_of(name.stem, "t|ts|tau|temps|tiempo|tempo|tijd|czas|date|epoch|时间|時間|時刻|время")) return true;
    if (name.stem.length > 1 && waza_time_unit_of(name.stem)) return true;
    return holds(name.stem, "time|stamp|elapsed|clock|zeit");
}

bool waza_names_counter(waza_name name) {
    return is_one_of(name.stem, "|#|i|k|n|no|no.|nr|nr.|id|idx|row|line|count|counter|step|steps|tick|ticks|seq|frame|"
                                "frames|sample|samples|index|unnamed: 0") ||
           ends_in(name.stem, "_index|_idx|_id|.seq|_no|_number| number|_count");
}

bool waza_names_episode(waza_name name) {
    return is_one_of(name.stem,
                     "episode|episode_index|episode_id|demo|demo_id|demo_index|demonstration|trial|trial_id");
}

bool waza_names_gripper(waza_name name) {
    return holds(name.stem, "grip|jaw|finger|claw|suction|vacuum|greifer") && waza_name_axis(name) < 0;
}

bool waza_names_degrees(waza_name name) {
    return is_one_of(name.unit, "deg|degree|degrees|°");
}

static int last_letter_among(waza_text stem, const char *letters) {
    const char *found = stem.length ? strchr(letters, tolower((unsigned char)stem.at[stem.length - 1])) : NULL;
    return found ? (int)(found - letters) : -1;
}

int waza_name_quaternion_part(waza_name name, size_t *at) {
    const int part = last_letter_among(name.stem, "wxyz");
    if (part < 0) return -1;
    *at = name.stem.length - 1;
    waza_text lead = {name.stem.at, *at};
    if (ends_in(lead, "_|.|/")) lead.length--;
    return ends_in(lead, "q|quat|quaternion|orientation|ori|rotation|rot") ? part : -1;
}

int waza_name_axis(waza_name name) {
    size_t at = 0;
    if (name.stem.length == 0 || waza_name_quaternion_part(name, &at) >= 0) return -1;
    const waza_text lead = {name.stem.at, name.stem.length - 1};
    const bool set_apart =
        is_one_of(lead, "|p") || ends_in(lead, "_|.|/|pos|position") || lead.at[lead.length - 1] == ' ';
    return set_apart ? last_letter_among(name.stem, "xyz") : -1;
}
