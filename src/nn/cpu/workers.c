#include "nn/cpu/workers.h"

#include <omp.h>
#include <stdatomic.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { MOST_RUNS = 64 };

typedef struct shared_work {
    struct {
        _Alignas(64) atomic_size_t next;
    } runs[MOST_RUNS];
    size_t run_count, count;
    void (*work)(worker *w, size_t item);
} shared_work;

static void take_part(shared_work *all, const waza_nn_task *task, const void *job, size_t thread) {
#ifdef __x86_64__
    const unsigned modes = _mm_getcsr();
    _mm_setcsr(modes | 0x8040); // denormal numbers, which fading gradients reach, count as zero and cost nothing
#endif
    worker w = {task, job, task->own + thread * task->needs.own, SIZE_MAX};
    for (size_t i = 0; i < all->run_count; i++) {
        const size_t run = (thread + i) % all->run_count, end = all->count * (run + 1) / all->run_count;
        while (all->runs[run].next < end) {
            const size_t item = all->runs[run].next++;
            if (item < end) all->work(&w, item);
        }
    }
#ifdef __x86_64__
    _mm_setcsr(modes);
#endif
}

void for_each(const waza_nn_task *task, const void *job, size_t count, void (*work)(worker *w, size_t item)) {
    shared_work all;
    all.run_count = least((size_t)task->threads, MOST_RUNS), all.count = count, all.work = work;
    for (size_t run = 0; run < all.run_count; run++) atomic_init(&all.runs[run].next, count * run / all.run_count);
    // Not an `if` clause: OpenMP allocates for every region that has one thread.
    if (count <= 1 || task->threads == 1) {
        take_part(&all, task, job, 0);
        return;
    }
#pragma omp parallel num_threads(task->threads)
    take_part(&all, task, job, (size_t)omp_get_thread_num());
}
