#include "nn/cpu/workers.h"

#include <omp.h>
#include <stdatomic.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { MOST_RUNS = 64 };

void for_each(const waza_nn_task *task, const void *job, size_t count, void (*work)(worker *w, size_t item)) {
    struct {
        _Alignas(64) atomic_size_t next;
    } runs[MOST_RUNS];
    const size_t run_count = least((size_t)task->threads, MOST_RUNS);
    for (size_t run = 0; run < run_count; run++) atomic_init(&runs[run].next, count * run / run_count);
#pragma omp parallel num_threads(task->threads) if (count > 1 && task -> threads > 1)
    {
#ifdef __x86_64__
        const unsigned modes = _mm_getcsr();
        _mm_setcsr(modes | 0x8040); // denormal numbers, which fading gradients reach, count as zero and cost nothing
#endif
        worker w = {task, job, task->own + (size_t)omp_get_thread_num() * task->needs.own, SIZE_MAX};
        for (size_t i = 0; i < run_count; i++) {
            const size_t run = ((size_t)omp_get_thread_num() + i) % run_count, end = count * (run + 1) / run_count;
            for (size_t item = 0; runs[run].next < end && (item = runs[run].next++) < end;) work(&w, item);
        }
#ifdef __x86_64__
        _mm_setcsr(modes);
#endif
    }
}
