// The GPU's memory and queue, and the module's one export.
#include "nn/cuda/cuda.cuh"

#include <cstdio>
#include <new>

bool gpu::fail(const char *cause, const char *advice) {
    if (sound()) snprintf(fault, sizeof fault, "CUDA: %s; %s", cause, advice);
    return false;
}

static const char FREE_MEMORY[] = "use a smaller batch, or stop other programs on the GPU";
static const char CHECK_SET_UP[] = "check the GPU with nvidia-smi, or use the cpu back end";

bool gpu::check(cudaError_t status) {
    if (status == cudaSuccess) return sound();
    cudaGetLastError(); // or another graph's next launch would report it
    return fail(cudaGetErrorString(status), status == cudaErrorMemoryAllocation ? FREE_MEMORY
                                            : status == cudaErrorInsufficientDriver
                                                ? "install a newer NVIDIA driver, or use the cpu back end"
                                                : CHECK_SET_UP);
}

bool gpu::check(cublasStatus_t status) {
    if (status == CUBLAS_STATUS_SUCCESS) return sound();
    return fail(cublasGetStatusName(status), status == CUBLAS_STATUS_ALLOC_FAILED ? FREE_MEMORY : CHECK_SET_UP);
}

bool gpu::check(cudnnStatus_t status) {
    return status == CUDNN_STATUS_SUCCESS ? sound() : fail(cudnnGetErrorString(status), CHECK_SET_UP);
}

enum : size_t { BLAS_WORKSPACE = 32 << 20, PARTIAL_SUMS = 8192 };

static void *allocate(void *device, size_t bytes, bool on_host) {
    gpu &g = *static_cast<gpu *>(device);
    void *block = nullptr;
    if (!g.sound() || !g.check(on_host ? cudaMallocHost(&block, bytes) : cudaMalloc(&block, bytes))) return nullptr;
    (on_host ? g.host_blocks : g.blocks).push_back(block);
    if (on_host) return memset(block, 0, bytes);
    return g.check(cudaMemsetAsync(block, 0, bytes, g.stream)) ? block : nullptr;
}

static void *open_gpu() {
    gpu *g = new (std::nothrow) gpu;
    if (!g || !g->check(cudaStreamCreateWithFlags(&g->stream, cudaStreamNonBlocking))) return g;
    g->partial_sums = static_cast<double *>(allocate(g, PARTIAL_SUMS * sizeof(double), true));
    void *workspace = allocate(g, BLAS_WORKSPACE, false);
    if (workspace && g->check(cublasCreate(&g->blas)) && g->check(cublasSetStream(g->blas, g->stream)) &&
        g->check(cublasSetWorkspace(g->blas, workspace, BLAS_WORKSPACE)) && g->check(cudnnCreate(&g->dnn)))
        g->check(cudnnSetStream(g->dnn, g->stream));
    return g;
}

static void close_gpu(void *device) {
    gpu *g = static_cast<gpu *>(device);
    if (g->stream) cudaStreamSynchronize(g->stream);
    if (g->recording) cudaGraphExecDestroy(g->recording);
    if (g->dnn) cudnnDestroy(g->dnn);
    if (g->blas) cublasDestroy(g->blas);
    for (void *block : g->blocks) cudaFree(block);
    for (void *block : g->host_blocks) cudaFreeHost(block);
    if (g->stream) cudaStreamDestroy(g->stream);
    delete g;
}

static void copy(void *device, void *to, const void *from, size_t bytes) {
    gpu &g = *static_cast<gpu *>(device);
    if (g.sound()) g.check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, g.stream));
}

// The first run is a plain one, in which the libraries load their kernels: that may not happen while recording.
static void repeat(void *device, void (*queue)(const void *work), const void *work) {
    gpu &g = *static_cast<gpu *>(device);
    if (!g.sound()) return;
    if (g.recording) {
        g.check(cudaGraphLaunch(g.recording, g.stream));
        return;
    }
    queue(work);
    cudaGraph_t graph = nullptr;
    if (!g.sound() || !g.check(cudaStreamBeginCapture(g.stream, cudaStreamCaptureModeThreadLocal))) return;
    queue(work);
    if (g.check(cudaStreamEndCapture(g.stream, &graph))) g.check(cudaGraphInstantiate(&g.recording, graph, 0));
    if (graph) cudaGraphDestroy(graph);
}

static const char *wait(void *device) {
    gpu &g = *static_cast<gpu *>(device);
    return g.sound() && g.check(cudaStreamSynchronize(g.stream)) ? nullptr : g.fault;
}

static double sum_of_squares(void *device, const float *x, size_t count) {
    gpu &g = *static_cast<gpu *>(device);
    double *parts = g.partial_sums, total = 0;
    each(g, PARTIAL_SUMS * WARP, [=] __device__(unsigned thread) {
        double sum = 0;
        for (size_t i = thread; i < count; i += PARTIAL_SUMS * WARP) sum += double(x[i]) * x[i];
        sum = warp_sum(sum);
        if (thread % WARP == 0) parts[thread / WARP] = sum;
    });
    if (wait(device)) return NAN;
    for (size_t i = 0; i < PARTIAL_SUMS; i++) total += parts[i];
    return total;
}

static void update(void *device, const waza_nn_update *given, size_t start, size_t count) {
    const waza_nn_update u = *given;
    each(*static_cast<gpu *>(device), count, [=] __device__(unsigned i) {
        waza_nn_update_weight(&u, start + i);
        if (u.average) waza_nn_update_average(&u, start + i);
    });
}

static waza_nn_backend assemble() {
    static const waza_nn_driver DRIVER = {open_gpu, close_gpu, allocate, copy, repeat, wait, sum_of_squares, update};
    waza_nn_backend backend = {};
    backend.name = "cuda", backend.fuses = true, backend.driver = &DRIVER;
    for (auto add : {add_pointwise, add_reductions, add_convolutions, add_attention}) add(backend.kernels);
    return backend;
}

extern "C" WAZA_API const waza_nn_backend *waza_nn_cuda() {
    static const waza_nn_backend BACKEND = assemble();
    return &BACKEND;
}
