// What the parts of the cuda back end share.
#pragma once

extern "C" {
#include "nn/backend.h"
}

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cudnn.h>

#include <vector>

// One graph's share of the GPU. Its first fault sticks, and after it nothing more is queued.
struct gpu {
    cudaStream_t stream = nullptr;
    cublasHandle_t blas = nullptr;
    cudnnHandle_t dnn = nullptr;
    cudaGraphExec_t recording = nullptr;
    double *partial_sums = nullptr;
    std::vector<void *> blocks, host_blocks;
    char fault[240] = "";

    // All give whether there is still no fault.
    bool sound() const {
        return !fault[0];
    }
    bool fail(const char *cause, const char *advice);
    bool check(cudaError_t status);
    bool check(cublasStatus_t status);
    bool check(cudnnStatus_t status);
};

inline gpu &gpu_of(const waza_nn_task *t) {
    return *static_cast<gpu *>(t->node->graph->device);
}

enum : unsigned { WARP = 32, BLOCK = 256 };

template <class Work> __global__ void each_thread(unsigned count, Work work) {
    const unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < count) work(i);
}

// Indices have 32 bits, as cuDNN's do; they divide several times faster than 64.
inline bool can_index(gpu &g, size_t count) {
    return count >> 31 ? g.fail("a tensor has over 2 billion numbers", "use a smaller batch") : g.sound();
}

template <class Work> void each(gpu &g, size_t count, Work work) {
    if (!can_index(g, count) || !count) return;
    each_thread<<<unsigned((count + BLOCK - 1) / BLOCK), BLOCK, 0, g.stream>>>(unsigned(count), work);
    g.check(cudaGetLastError());
}

template <class Number> __device__ Number warp_sum(Number x) {
    for (unsigned distance = WARP / 2; distance; distance /= 2) x += __shfl_xor_sync(~0U, x, distance);
    return x;
}

// A row-major matrix, or a stack of them that lie `step` apart.
struct matrix {
    const float *values;
    size_t row, step = 0;
    bool transposed = false;

    matrix flipped() const {
        return {values, row, step, !transposed};
    }
};

// product.cu: c[rows, columns] = a·b, `count` times.
void multiply(const waza_nn_task *t, matrix a, matrix b, matrix c, size_t rows, size_t columns, size_t depth,
              size_t count = 1);
// pointwise.cu: the steps that the planner fused into a convolution.
void finish(const waza_nn_task *t);

// Each file fills in its own operations.
void add_pointwise(waza_nn_kernel *kernels);
void add_reductions(waza_nn_kernel *kernels);
void add_convolutions(waza_nn_kernel *kernels);
void add_attention(waza_nn_kernel *kernels);
