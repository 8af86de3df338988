#include "nn/cuda/cuda.cuh"

// cuBLAS is column-major, so it computes cᵀ = bᵀ·aᵀ.
void multiply(const waza_nn_task *t, matrix a, matrix b, matrix c, size_t rows, size_t columns, size_t depth,
              size_t count) {
    gpu &g = gpu_of(t);
    const float one = 1, zero = 0;
    if (!g.sound()) return;
    g.check(cublasGemmStridedBatchedEx_64(
        g.blas, b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, columns, rows,
        depth, &one, b.values, CUDA_R_32F, b.row, b.step, a.values, CUDA_R_32F, a.row, a.step, &zero,
        const_cast<float *>(c.values), CUDA_R_32F, c.row, c.step, count,
        t->node->graph->rough ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}
