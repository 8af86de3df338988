#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "sim/robot.h"

#include <expat.h>
#include <math.h>

static const size_t MAX_FILE_SIZE = (size_t)256 << 20;

typedef struct reader {
    waza_joint *joints, *joint, *unreadable;
    size_t count;
    int depth;
    bool is_urdf;
} reader;

static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0) return attributes[1];
    return NULL;
}

// Only <robot><joint><limit> counts: a <transmission> has joints too.
static void open_element(void *user, const char *name, const char **attributes) {
    reader *r = user;
    if (++r->depth == 1) r->is_urdf = strcmp(name, "robot") == 0;
    if (r->depth == 2) {
        const char *joint_name = r->is_urdf && strcmp(name, "joint") == 0 ? attribute(attributes, "name") : NULL;
        r->joint = NULL;
        for (size_t j = 0; joint_name && j < r->count; j++)
            if (strcmp(r->joints[j].name, joint_name) == 0) r->joint = &r->joints[j];
    }
    const char *velocity =
        r->depth == 3 && r->joint && strcmp(name, "limit") == 0 ? attribute(attributes, "velocity") : NULL;
    if (!velocity) return;
    const waza_text text = waza_text_trim(waza_text_of(velocity));
    double speed = 0;
    if (!waza_number_parse(text.at, text.length, &speed) || isnan(speed)) r->unreadable = r->joint;
    if (speed > 0) r->joint->max_speed = speed; // exporters write 0 for "not known"
}

static void close_element(void *user, const char *name) {
    (void)name;
    ((reader *)user)->depth--;
}

static waza_status parse(XML_Parser parser, const char *path, reader *r, waza_arena *arena, waza_error *err) {
    char *text = NULL;
    size_t size = 0;
    WAZA_TRY(waza_file_read(path, MAX_FILE_SIZE, arena, &text, &size, err));
    XML_SetUserData(parser, r);
    XML_SetElementHandler(parser, open_element, close_element);
    // MuJoCo forgives blank lines above the declaration, and MJCF files in the wild rely on more than that.
    const size_t blank = strspn(text, " \t\r\n");
    if (XML_Parse(parser, text + blank, (int)(size - blank), 1) == XML_STATUS_ERROR && strstr(text, "<robot"))
        return waza_fail(err, WAZA_ERR_INPUT, "%s, line %lu: %s", path, (unsigned long)XML_GetCurrentLineNumber(parser),
                         XML_ErrorString(XML_GetErrorCode(parser)));
    if (!r->unreadable) return WAZA_OK;
    return waza_fail(err, WAZA_ERR_INPUT, "%s: the velocity limit of %s is not a number", path, r->unreadable->name);
}

waza_status waza_read_urdf_speeds(const char *path, waza_joint *joints, size_t count, waza_error *err) {
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser) return waza_out_of_memory(err);
    waza_arena arena = {0};
    const waza_status status = parse(parser, path, &(reader){.joints = joints, .count = count}, &arena, err);
    waza_arena_release(&arena);
    XML_ParserFree(parser);
    return status;
}
