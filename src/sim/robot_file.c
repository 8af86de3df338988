// Turns a URDF or MJCF file into a model of a fixed arm.
#include "sim/robot.h"

#include <stdio.h>
#include <string.h>

static void delete_all(mjSpec *spec, mjtObj type) {
    for (mjsElement *element = mjs_firstElement(spec, type); element && mjs_delete(spec, element) == 0;)
        element = mjs_firstElement(spec, type);
}

static bool is_unsupported_joint(mjsElement *element) {
    return mjs_asJoint(element)->type != mjJNT_HINGE && mjs_asJoint(element)->type != mjJNT_SLIDE;
}

static bool needs_a_file(mjsElement *element) {
    return *mjs_getString(mjs_asGeom(element)->meshname) || *mjs_getString(mjs_asGeom(element)->hfieldname);
}

// `massless`, if not NULL, learns whether a body whose mass comes from its shapes lost one.
static void delete_where(mjSpec *spec, mjtObj type, bool (*unwanted)(mjsElement *), bool *massless) {
    for (mjsElement *element = mjs_firstElement(spec, type), *next; element; element = next) {
        next = mjs_nextElement(spec, element);
        if (!unwanted(element)) continue;
        const mjsBody *body = mjs_getParent(element);
        if (massless && !body->explicitinertial && mjs_firstChild(body, mjOBJ_JOINT, 0)) *massless = true;
        mjs_delete(spec, element);
    }
}

mjModel *waza_compile_robot(mjSpec *spec) {
    mjsBody *world = mjs_findBody(spec, "world");
    if (!mjs_firstElement(spec, mjOBJ_LIGHT)) {
        mjsGeom *floor = mjs_addGeom(world, NULL);
        floor->type = mjGEOM_PLANE;
        memcpy(floor->size, (double[]){20, 20, 20}, sizeof floor->size);
        memcpy(floor->rgba, (float[]){0.86F, 0.86F, 0.84F, 1}, sizeof floor->rgba);
        mjsLight *light = mjs_addLight(world, NULL);
        light->type = mjLIGHT_DIRECTIONAL;
        memcpy(light->pos, (double[]){-0.6, -0.9, 3}, sizeof light->pos);
        memcpy(light->dir, (double[]){0.2, 0.3, -1}, sizeof light->dir);
        for (size_t i = 0; i < 3; i++) light->diffuse[i] = 0.45F, spec->visual.headlight.ambient[i] = 0.35F;
    }
    // waza drives the joints itself, and models no contact.
    spec->option.disableflags |= mjDSBL_CONSTRAINT | mjDSBL_CONTACT | mjDSBL_ACTUATION | mjDSBL_SENSOR;
    spec->option.integrator = mjINT_EULER;
    spec->memory = 4 << 20;
    mjModel *model = mj_compile(spec, NULL);
    // The floor would otherwise set the scene's size, and with it the coarseness of shadows.
    double reach = 0.1;
    for (size_t body = 1; model && body < (size_t)model->nbody; body++) reach += mju_norm3(model->body_pos + 3 * body);
    if (model) model->stat.extent = reach;
    return model;
}

// A floating base is bolted down, and whatever could refer to its joint goes with it.
static void simplify(mjSpec *spec) {
    const mjtObj unused[] = {mjOBJ_KEY,    mjOBJ_SENSOR, mjOBJ_ACTUATOR, mjOBJ_EQUALITY,
                             mjOBJ_TENDON, mjOBJ_PAIR,   mjOBJ_EXCLUDE};
    for (size_t i = 0; i < WAZA_COUNT(unused); i++) delete_all(spec, unused[i]);
    delete_where(spec, mjOBJ_JOINT, is_unsupported_joint, NULL);
    spec->compiler.fusestatic = 0; // keeps frames such as tool0
    spec->compiler.balanceinertia = 1;
    spec->compiler.boundmass = 1e-6, spec->compiler.boundinertia = 1e-9;
}

static void drop_assets(mjSpec *spec, bool *weightless) {
    delete_where(spec, mjOBJ_GEOM, needs_a_file, weightless);
    for (mjsElement *element = mjs_firstElement(spec, mjOBJ_MATERIAL); element;
         element = mjs_nextElement(spec, element))
        for (int role = 0; role < mjNTEXROLE; role++) mjs_setInStringVec(mjs_asMaterial(element)->textures, role, "");
    const mjtObj assets[] = {mjOBJ_MESH, mjOBJ_HFIELD, mjOBJ_SKIN, mjOBJ_TEXTURE};
    for (size_t i = 0; i < WAZA_COUNT(assets); i++) delete_all(spec, assets[i]);
}

static void join_lines(char *text) {
    for (char *end = text; (end = strchr(end, '\n'));) *end = end[1] ? ' ' : '\0';
}

waza_status waza_load_robot_file(const char *path, const waza_monitor *monitor, mjModel **model, bool *weightless,
                                 waza_error *err) {
    char cause[500] = "", first_cause[sizeof cause];
    for (int attempt = 0; attempt < 2; attempt++) {
        mjSpec *spec = mj_parseXML(path, NULL, cause, sizeof cause);
        if (!spec) break;
        simplify(spec);
        if (attempt == 1) drop_assets(spec, weightless);
        *model = waza_compile_robot(spec);
        snprintf(cause, sizeof cause, "%s", mjs_getError(spec));
        mj_deleteSpec(spec);
        if (*model && attempt == 1) waza_note(monitor, "%s: using it without its meshes (%s)", path, first_cause);
        if (*model) return WAZA_OK;
        join_lines(memcpy(first_cause, cause, sizeof cause));
    }
    join_lines(cause);
    return waza_fail(err, WAZA_ERR_INPUT, "%s is no URDF or MJCF that MuJoCo can load: %s", path, cause);
}
