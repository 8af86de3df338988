#include "sim/film.h"

#include "sim/renderer.h"
#include "sim/video.h"

#include <math.h>
#include <stdlib.h>

enum { WIDTH = 800, HEIGHT = 600, FRAME_RATE = 25, TRAIL_POINTS = 400, CLOSING_FRAMES = 15 };

struct waza_film {
    waza_arm *arm;
    waza_renderer renderer;
    waza_video video;
    mjvCamera camera;
    mjvOption shown;
    size_t frames, trail_count;
    double size;       // of the scene, m
    double trail_step; // s
    double trail[TRAIL_POINTS][3];
};

// Looks at the arm from its tool's side, and a little askew.
static void aim_camera(waza_film *film) {
    const waza_arm *arm = film->arm;
    const double *base = arm->data->xanchor;
    double middle[3];
    mju_add3(middle, arm->tool, arm->goal);
    mju_scl3(middle, middle, 0.5);
    film->size = fmax(mju_dist3(arm->tool, base), mju_dist3(arm->goal, base));
    for (size_t i = 0; i < arm->errand.marker_count; i++)
        film->size = fmax(film->size, mju_dist3(arm->errand.markers + 4 * i + 1, base));
    for (int j = 0; j < arm->model->njnt; j++)
        film->size = fmax(film->size, mju_dist3(arm->data->xanchor + 3 * (size_t)j, base));
    film->size = fmax(film->size, 0.1);
    mjv_defaultCamera(&film->camera);
    for (size_t i = 0; i < 3; i++) film->camera.lookat[i] = 0.35 * base[i] + 0.65 * middle[i];
    film->camera.distance = 2.3 * film->size;
    film->camera.azimuth = atan2(base[1] - middle[1], base[0] - middle[0]) * 180 / M_PI + 20;
    film->camera.elevation = -28;
}

static mjvGeom *add_shape(waza_film *film, const double *position, double radius, const float colour[4]) {
    mjvGeom *geom = &film->renderer.scene.geoms[film->renderer.scene.ngeom++];
    mjv_initGeom(geom, mjGEOM_SPHERE, (const double[]){radius, radius, radius}, position, NULL, colour);
    return geom;
}

static void add_overlays(waza_film *film) {
    static const float WAITING[4] = {0.85F, 0.15F, 0.1F, 1}, PASSED[4] = {0.1F, 0.65F, 0.25F, 1};
    static const float TRAIL[4] = {0.55F, 0.2F, 0.02F, 1}, BONE[4] = {0.42F, 0.62F, 0.8F, 1};
    const waza_arm *arm = film->arm;
    const mjModel *model = arm->model;
    for (size_t i = 0; i < arm->errand.marker_count; i++)
        add_shape(film, arm->errand.markers + 4 * i + 1, 0.028 * film->size,
                  arm->misses[i] <= WAZA_ARM_TOLERANCE ? PASSED : WAITING);
    for (size_t i = 0; i < film->trail_count; i++) {
        const double *next = i + 1 < film->trail_count ? film->trail[i + 1] : arm->tool;
        mjv_connector(add_shape(film, next, 0, TRAIL), mjGEOM_LINE, 3, film->trail[i], next);
    }
    const double *flange = arm->data->xpos + 3 * (size_t)arm->robot->tool_body;
    if (mju_dist3(flange, arm->tool) > 0)
        mjv_connector(add_shape(film, flange, 0, TRAIL), mjGEOM_CAPSULE, 0.009 * film->size, flange, arm->tool);
    for (size_t body = 1; arm->robot->bare && body < (size_t)model->nbody; body++) {
        const double *from = arm->data->xpos + 3 * (size_t)model->body_parentid[body], *to = arm->data->xpos + 3 * body;
        if (mju_dist3(from, to) > 0)
            mjv_connector(add_shape(film, to, 0, BONE), mjGEOM_CAPSULE, 0.03 * film->size, from, to);
    }
}

static void draw(waza_film *film) {
    mjv_updateScene(film->arm->model, film->arm->data, &film->shown, NULL, &film->camera, mjCAT_ALL,
                    &film->renderer.scene);
    film->renderer.scene.flags[mjRND_REFLECTION] = 0;
    add_overlays(film);
    waza_renderer_draw(&film->renderer);
}

waza_status waza_film_open(waza_arm *arm, const char *path, double duration, waza_film **out, waza_error *err) {
    waza_film *film = *out = calloc(1, sizeof *film);
    if (!film) return waza_out_of_memory(err);
    film->arm = arm;
    film->trail_step = fmax(1.0 / FRAME_RATE, 1.1 * duration / TRAIL_POINTS);
    mjv_defaultOption(&film->shown);
    mjVisual *visual = &arm->model->vis;
    visual->global.offwidth = WIDTH, visual->global.offheight = HEIGHT;
    visual->quality.shadowsize = 2048, visual->quality.numquads = 1;
    waza_status status =
        waza_renderer_init(&film->renderer, arm->model,
                           TRAIL_POINTS + (int)(arm->errand.marker_count + (size_t)arm->model->nbody) + 100, err);
    if (status == WAZA_OK) status = waza_video_open(&film->video, path, WIDTH, HEIGHT, FRAME_RATE, err);
    if (status == WAZA_OK) return WAZA_OK;
    waza_renderer_release(&film->renderer);
    free(film);
    *out = NULL;
    return status;
}

waza_status waza_film_step(waza_film *film, double time, waza_error *err) {
    if (time * FRAME_RATE < (double)film->frames - 1e-9) return WAZA_OK;
    if (film->frames++ == 0) aim_camera(film);
    if (film->trail_count < TRAIL_POINTS && time >= film->trail_step * (double)film->trail_count - 1e-9)
        mju_copy3(film->trail[film->trail_count++], film->arm->tool);
    draw(film);
    return waza_video_add(&film->video, film->renderer.pixels, err);
}

waza_status waza_film_close(waza_film *film, waza_status status, waza_error *err) {
    if (!film) return status;
    if (status == WAZA_OK) draw(film);
    for (int i = 0; status == WAZA_OK && i < CLOSING_FRAMES; i++)
        status = waza_video_add(&film->video, film->renderer.pixels, err);
    status = waza_video_close(&film->video, status, err);
    waza_renderer_release(&film->renderer);
    free(film);
    return status;
}
