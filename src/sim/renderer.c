#include "sim/renderer.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdlib.h>
#include <unistd.h>

static bool open_context(waza_renderer *renderer) {
    // A conda environment's EGL finds its own driver only through this variable.
    if (access(WAZA_EGL_VENDORS, R_OK) == 0) setenv("__EGL_VENDOR_LIBRARY_DIRS", WAZA_EGL_VENDORS, 0);
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE};
    EGLConfig config = NULL;
    EGLint count = 0;
    if (display == EGL_NO_DISPLAY || !eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
        !eglChooseConfig(display, wanted, &config, 1, &count) || count < 1)
        return false;
    renderer->display = display;
    renderer->context = eglCreateContext(display, config, EGL_NO_CONTEXT, NULL);
    return renderer->context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, renderer->context);
}

waza_status waza_renderer_init(waza_renderer *renderer, const mjModel *model, int extra_shapes, waza_error *err) {
    renderer->display = renderer->context = NULL;
    renderer->viewport = (mjrRect){0, 0, model->vis.global.offwidth, model->vis.global.offheight};
    mjr_defaultContext(&renderer->graphics);
    mjv_defaultScene(&renderer->scene);
    renderer->pixels = malloc((size_t)renderer->viewport.width * (size_t)renderer->viewport.height * 3);
    if (!renderer->pixels) return waza_out_of_memory(err);
    if (!open_context(renderer))
        return waza_fail(err, WAZA_ERR_SYSTEM,
                         "cannot render: EGL gave no OpenGL context (error 0x%x); Mesa provides one",
                         (unsigned)eglGetError());
    mjv_makeScene(model, &renderer->scene, (int)(model->ngeom + model->nsite) + extra_shapes);
    mjr_makeContext(model, &renderer->graphics, mjFONTSCALE_50);
    mjr_setBuffer(mjFB_OFFSCREEN, &renderer->graphics);
    return WAZA_OK;
}

void waza_renderer_draw(waza_renderer *renderer) {
    mjr_render(renderer->viewport, &renderer->scene, &renderer->graphics);
    mjr_readPixels(renderer->pixels, NULL, renderer->viewport, &renderer->graphics);
}

// The display is shared with any other user of EGL in the process, so it stays open.
void waza_renderer_release(waza_renderer *renderer) {
    if (renderer->context) {
        mjr_freeContext(&renderer->graphics);
        eglMakeCurrent(renderer->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        eglDestroyContext(renderer->display, renderer->context);
    }
    mjv_freeScene(&renderer->scene);
    free(renderer->pixels);
}
