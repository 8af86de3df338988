#include "nn/cpu/finish.h"
#include "nn/cpu/kernels.h"

static void gather_window(const waza_nn_window *w, const float *image, size_t top, size_t left, size_t first,
                          size_t end, float *to) {
    const size_t line = w->size * w->channels;
    if (first == 0 && end == w->size * line && top < w->height && top + w->size <= w->height && left < w->width &&
        left + w->size <= w->width) {
        const size_t image_line = w->width * w->channels;
        for (const float *pixels = image + top * image_line + left * w->channels; first < end;
             first += line, pixels += image_line)
            copy_roughly(to + first, pixels, line);
        return;
    }
    // Within one line of the window, what lies in the image is one run. Above and to the left, the numbers wrap round.
    const size_t from = left > w->width ? -left * w->channels : 0, until = least((w->width - left) * w->channels, line);
    for (size_t row = first ? first / line : 0, at = row * line; at < end; row++, at += line) {
        const size_t low = at < first ? first - at : 0, high = least(end - at, line);
        const size_t inside = low > from ? low : from, outside = least(high, until);
        const bool any = top + row < w->height && inside < outside;
        const float *pixels = any ? image + (((top + row) * w->width + left) * w->channels + inside) : NULL;
        float *run = to + (at + low - first);
        if (any && outside - inside == high - low) copy_roughly(run, pixels, high - low);
        else memset(run, 0, (high - low) * sizeof *run);
        if (any && outside - inside < high - low)
            memcpy(run + (inside - low), pixels, (outside - inside) * sizeof *run);
    }
}

void gather_windows(const waza_nn_window *w, const float *images, size_t pixel, size_t rows, size_t first, size_t count,
                    float *to, size_t to_row) {
    size_t x = pixel % w->out_width, y = pixel / w->out_width % w->out_height;
    const float *image = images + pixel / (w->out_width * w->out_height) * w->height * w->width * w->channels;
    for (size_t i = 0; i < rows; i++, to += to_row) {
        if (w->size == 1) copy_roughly(to, image + (y * w->width + x) * w->stride * w->channels + first, count);
        else
            gather_window(w, image, y * w->stride - w->size / 2, x * w->stride - w->size / 2, first, first + count, to);
        if (++x == w->out_width) x = 0, y++;
        if (y == w->out_height) y = 0, image += w->height * w->width * w->channels;
    }
}

typedef struct job {
    filter weights;
    size_t depth, row_size, panel_size;
    bool gathers;
    grid cells;
} job;

static job plan(const waza_nn_task *t) {
    const waza_nn_window *w = &t->node->settings.window;
    const filter f = filter_of(t);
    const size_t depth = f.taps * f.inputs;
    // Weights that outgrow the second cache are worth reading for many rows at once.
    const size_t rows = depth * f.outputs > 65536 ? 162 : 60;
    return (job){f,
                 depth,
                 padded(depth + 2 * (size_t)LANES),
                 panel_size(depth, t->bits),
                 w->size > 1 || w->stride > 1 || t->bits,
                 grid_of(out_pixels(w), 48, rows, f.outputs, 64, t->threads)};
}

static waza_nn_needs conv_needs(const waza_nn_task *t) {
    const job j = plan(t);
    const size_t block = j.cells.block > PANEL ? j.cells.block : PANEL;
    return (waza_nn_needs){.packed = parts_of(j.weights.outputs, PANEL) * j.panel_size,
                           .own = j.gathers ? block * j.row_size : 0,
                           .flops = 2.0 * (double)(j.cells.rows * j.depth * j.weights.outputs),
                           .method = "direct"};
}

static void pack_panel(worker *w, size_t panel) {
    const job *j = w->job;
    float *packed = w->task->packed + panel * j->panel_size;
    gather_panel(&j->weights, panel * PANEL, w->task->bits ? w->own : packed);
    if (w->task->bits) narrow_panel(w->own, j->depth, w->task->bits, packed);
}

static void pack(const waza_nn_task *t) {
    const job j = plan(t);
    for_each(t, &j, parts_of(j.weights.outputs, PANEL), pack_panel);
}

static void convolve_cell(worker *w, size_t item) {
    const waza_nn_task *t = w->task;
    const job *j = w->job;
    const cell c = cell_at(&j->cells, item);
    const size_t outputs = j->weights.outputs, few = t->bits ? least(parts_of(4096, j->depth), MOST_NARROWED)
                                                             : c.rows; // narrowed while in the first cache
    for (size_t i = 0; j->gathers && w->held != c.block && i < c.rows; i += few) {
        const size_t rows = least(few, c.rows - i);
        gather_windows(&t->node->settings.window, t->in[0], c.row + i, rows, 0, j->depth, w->own + i * j->row_size,
                       j->row_size);
        if (t->bits) narrow_rows(w->own + i * j->row_size, rows, j->row_size, j->depth);
    }
    w->held = c.block;
    const finish steps = finish_of(t);
    const size_t start = c.row * outputs + c.column;
    multiply(&(product){c.rows, c.columns, j->depth, j->gathers ? w->own : t->in[0] + c.row * j->depth,
                        j->gathers ? j->row_size : j->depth, 1, t->packed + c.column / PANEL * j->panel_size,
                        j->panel_size, PANEL, t->out + start, outputs, false, t->bits});
    finish_rows(&steps, &(results){t->out + start, c.rows, c.columns, outputs, start, outputs, c.column});
}

static void convolve(const waza_nn_task *t) {
    const job j = plan(t);
    for_each(t, &j, cell_count(&j.cells), convolve_cell);
}

const waza_nn_kernel direct_conv = {convolve, conv_needs, pack};

// For the input gradient, each tap's product is added to the pixels under it. Threads share no image and channel.
enum { SPREAD_ROWS = 144, SPREAD_CHANNELS = 64 };

static size_t images_per_item(const waza_nn_window *w) {
    return even_part(w->batch, parts_of(SPREAD_ROWS, w->out_height * w->out_width), 1);
}

static void spread_tap(const waza_nn_window *w, size_t tap, size_t pixel, size_t rows, const float *slopes,
                       size_t channels, float *out) {
    size_t x = pixel % w->out_width, y = pixel / w->out_width % w->out_height,
           image = pixel / (w->out_width * w->out_height);
    const size_t down = tap / w->size - w->size / 2, across = tap % w->size - w->size / 2;
    for (size_t i = 0; i < rows; i++, slopes += SPREAD_CHANNELS) {
        const size_t row = y * w->stride + down, column = x * w->stride + across;
        if (row < w->height && column < w->width) {
            float *to = out + ((image * w->height + row) * w->width + column) * w->channels;
            for (size_t c = 0; c < channels; c += LANES)
                store_some(to + c, load(to + c) + load(slopes + c), channels - c);
        }
        if (++x == w->out_width) x = 0, y++;
        if (y == w->out_height) y = 0, image++;
    }
}

static void spread_images(worker *self, size_t item) {
    const waza_nn_task *t = self->task;
    const waza_nn_window *w = &t->node->settings.window;
    const size_t groups = parts_of(w->channels, SPREAD_CHANNELS), channel = item % groups * SPREAD_CHANNELS;
    const size_t channels = least(SPREAD_CHANNELS, w->channels - channel), taps = w->size * w->size;
    const size_t first = item / groups * images_per_item(w), end = least(first + images_per_item(w), w->batch);
    const size_t area = w->height * w->width, out_area = w->out_height * w->out_width,
                 tap_size = w->out_channels * PANEL;
    const size_t block = even_part((end - first) * out_area, SPREAD_ROWS, 1);
    for (size_t i = first * area; i < end * area; i++)
        memset(t->out + i * w->channels + channel, 0, channels * sizeof(float));
    for (size_t pixel = first * out_area; pixel < end * out_area; pixel += block)
        for (size_t tap = 0; tap < taps; tap++) {
            const size_t rows = least(block, end * out_area - pixel);
            multiply(&(product){rows, channels, w->out_channels, t->in[0] + pixel * w->out_channels, w->out_channels, 1,
                                t->packed + (channel / PANEL * taps + tap) * tap_size, taps * tap_size, PANEL,
                                self->own, SPREAD_CHANNELS, false, 0});
            spread_tap(w, tap, pixel, rows, self->own, channels, t->out + channel);
        }
    const finish steps = finish_of(t);
    const size_t start = first * area * w->channels + channel;
    finish_rows(&steps,
                &(results){t->out + start, (end - first) * area, channels, w->channels, start, w->channels, channel});
}

static waza_nn_needs spread_needs(const waza_nn_task *t) {
    waza_nn_needs needs = conv_needs(t);
    needs.own = (size_t)SPREAD_ROWS * SPREAD_CHANNELS;
    return needs;
}

static void spread(const waza_nn_task *t) {
    const waza_nn_window *w = &t->node->settings.window;
    for_each(t, NULL, parts_of(w->batch, images_per_item(w)) * parts_of(w->channels, SPREAD_CHANNELS), spread_images);
}

const waza_nn_kernel direct_input_gradient = {spread, spread_needs, pack};
