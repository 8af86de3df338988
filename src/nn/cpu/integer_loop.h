// The innermost loop of an integer product, on x86-64. It is assembly because it needs every vector register, and
// compilers then spill its sums; and because on AMD their choice of broadcast takes up an arithmetic unit.
#pragma once

#include "nn/cpu/vector.h"

// clang-format off
#ifdef __AVX512VNNI__
#define V(n) "%%zmm" #n
#define LEFT V(16)
#define RIGHT V(17)
#define PAIR V(18)
#define ADD_PRODUCTS(first, second) \
    "vpdpwssd " LEFT "," PAIR "," V(first) "\n" \
    "vpdpwssd " RIGHT "," PAIR "," V(second) "\n"
#define MORE_REGISTERS , "xmm16", "xmm17", "xmm18"
#else
#define V(n) "%%ymm" #n
#define LEFT V(12)
#define RIGHT V(13)
#define PAIR V(14)
#define ADD_PRODUCTS(first, second) \
    "vpmaddwd " LEFT "," PAIR "," V(15) "\n" \
    "vpmaddwd " RIGHT "," PAIR "," PAIR "\n" \
    "vpaddd " V(15) "," V(first) "," V(first) "\n" \
    "vpaddd " PAIR "," V(second) "," V(second) "\n"
#define MORE_REGISTERS
#endif

#define IF_ROW(i, code) ".if %c[rows] > " #i "\n" code ".endif\n"
#define EACH_ROW(DO) \
    IF_ROW(0, DO(0, 1, "(%[a])")) \
    IF_ROW(1, DO(2, 3, "(%[a],%[row])")) \
    IF_ROW(2, DO(4, 5, "(%[a],%[row],2)")) \
    IF_ROW(3, DO(6, 7, "(%[a],%[row3])")) \
    IF_ROW(4, DO(8, 9, "(%[a],%[row],4)")) \
    IF_ROW(5, DO(10, 11, "(%[a],%[row5])")) \
    IF_ROW(6, DO(12, 13, "(%[a],%[row3],2)")) \
    IF_ROW(7, DO(14, 15, "(%[a],%[row7])"))
#define CLEAR(first, second, a) \
    "vxorps " V(first) "," V(first) "," V(first) "\n" \
    "vxorps " V(second) "," V(second) "," V(second) "\n"
#define ACCUMULATE(first, second, a) "vbroadcastss \\step*4" a "," PAIR "\n" ADD_PRODUCTS(first, second)
#define STEP(i) \
    ".irp step," #i "\n" \
    "vmovups 2*\\step*%c[bytes](%[b])," LEFT "\n" \
    "vmovups (2*\\step+1)*%c[bytes](%[b])," RIGHT "\n" \
    EACH_ROW(ACCUMULATE) \
    ".endr\n"
#define MOVE_ON(steps) "add $4*" #steps ", %[a]\n add $2*" #steps "*%c[bytes], %[b]\n"
#define FETCH "prefetcht1 (%[ahead])\n add %[ahead_step], %[ahead]\n"
#define CONVERT(n) "vcvtdq2ps " V(n) "," V(n) "\n vmovups " V(n) "," #n "*%c[bytes](%[sums])\n"
#define STORE(first, second, a) CONVERT(first) CONVERT(second)

// `a` holds pairs of numbers, in `rows` rows that lie `a_row` apart, and `b` [steps, PANEL] holds pairs too. `rows` must
// be a constant. Each step also fetches `ahead`, and moves it on.
INLINE void sum_pair_products(size_t rows, const float *a, size_t a_row, const float *b, size_t steps,
                              const char *ahead, size_t ahead_step, floats sums[TILE_ROWS][2]) {
    const size_t row = a_row * sizeof *a;
    const float *end = a + steps, *end_of_fours = end - steps % 4;
    __asm__ volatile(EACH_ROW(CLEAR)
            "jmp 2f\n"
            ".p2align 6\n"
            "1:\n" FETCH STEP(0) STEP(1) FETCH STEP(2) STEP(3) MOVE_ON(4)
            "2: cmp %[end_of_fours], %[a]\n jne 1b\n"
            "jmp 4f\n"
            "3:\n" STEP(0) MOVE_ON(1)
            "4: cmp %[end], %[a]\n jne 3b\n"
            EACH_ROW(STORE)
            : [a] "+&r"(a), [b] "+&r"(b), [ahead] "+&r"(ahead)
            : [rows] "i"(rows), [bytes] "i"(sizeof(floats)), [row] "r"(row), [row3] "r"(3 * row), [row5] "r"(5 * row),
              [row7] "r"(7 * row), [end] "m"(end), [end_of_fours] "r"(end_of_fours), [ahead_step] "r"(2 * ahead_step), [sums] "r"(sums)
            : "memory", "cc",  "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
              "xmm11", "xmm12", "xmm13", "xmm14", "xmm15" MORE_REGISTERS);
}
// clang-format on
