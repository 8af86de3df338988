#include "nn/cpu/workers.h"

#include <omp.h>
#include <stdatomic.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

void for_each(const waza_nn_task *task, const void *job, size_t count, void (*work)(worker *w, size_t item)) {
    atomic_size_t next = 0;
#pragma omp parallel num_threads(task->threads) if (count > 1 && task -> threads > 1)
    {
#ifdef __x86_64__
        const unsigned modes = _mm_getcsr();
        _mm_setcsr(modes | 0x8040); // denormal numbers, which fading gradients reach, count as zero and cost nothing
#endif
        worker w = {task, job, task->own + (size_t)omp_get_thread_num() * task->needs.own, SIZE_MAX};
        for (size_t item = next++; item < count; item = next++) work(&w, item);
#ifdef __x86_64__
        _mm_setcsr(modes);
#endif
    }
}
