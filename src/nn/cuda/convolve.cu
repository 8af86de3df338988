// Convolutions and their gradients: cuBLAS for linear layers, and cuDNN for the rest.
#include "nn/cuda/cuda.cuh"

enum : size_t { ALIGNMENT = 256, MOST_WORKSPACE = size_t(2) << 30, MOST_ALGORITHMS = 16 };

static bool is_linear(const waza_nn_node *node) {
    return node->settings.window.size == 1 && node->settings.window.stride == 1 && !node->in[2];
}

static size_t filter_size(const waza_nn_window &w) {
    return w.out_channels * w.channels * w.size * w.size;
}

// One of cuDNN's three operations on input x, filter f and output y.
class convolution {
  public:
    size_t workspace = 0;

    explicit convolution(const waza_nn_task *t) : g(gpu_of(t)), op(t->node->op) {
        const waza_nn_window &w = t->node->settings.window;
        const int size = w.size, stride = w.stride;
        const auto layout = CUDNN_TENSOR_NHWC;
        const auto type = CUDNN_DATA_FLOAT;
        if (can_index(g, t->node->size) && can_index(g, t->node->in[0]->size) &&
            g.check(cudnnCreateTensorDescriptor(&x)) && g.check(cudnnCreateTensorDescriptor(&y)) &&
            g.check(cudnnCreateFilterDescriptor(&f)) && g.check(cudnnCreateConvolutionDescriptor(&how)) &&
            g.check(cudnnSetTensor4dDescriptor(x, layout, type, w.batch, w.channels, w.height, w.width)) &&
            g.check(cudnnSetTensor4dDescriptor(y, layout, type, w.batch, w.out_channels, w.out_height, w.out_width)) &&
            g.check(cudnnSetFilter4dDescriptor(f, type, layout, w.out_channels, w.channels, size, size)) &&
            g.check(cudnnSetConvolution2dDescriptor(how, size / 2, size / 2, stride, stride, 1, 1,
                                                    CUDNN_CROSS_CORRELATION, type)) &&
            g.check(cudnnSetConvolutionMathType(how, t->node->graph->rough ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH)))
            choose();
    }
    convolution(const convolution &) = delete;
    ~convolution() {
        if (x) cudnnDestroyTensorDescriptor(x);
        if (y) cudnnDestroyTensorDescriptor(y);
        if (f) cudnnDestroyFilterDescriptor(f);
        if (how) cudnnDestroyConvolutionDescriptor(how);
    }

    // `a` and `b` are in the order of the node's inputs.
    void run(const float *a, const float *b, float *out, float *scratch) {
        const float one = 1, zero = 0;
        void *room = reinterpret_cast<void *>((reinterpret_cast<uintptr_t>(scratch) | (ALIGNMENT - 1)) + 1);
        if (!g.sound()) return;
        if (op == WAZA_NN_CONV)
            g.check(cudnnConvolutionForward(g.dnn, &one, x, a, f, b, how, cudnnConvolutionFwdAlgo_t(algorithm), room,
                                            workspace, &zero, y, out));
        else if (op == WAZA_NN_CONV_INPUT_GRADIENT)
            g.check(cudnnConvolutionBackwardData(g.dnn, &one, f, b, y, a, how, cudnnConvolutionBwdDataAlgo_t(algorithm),
                                                 room, workspace, &zero, x, out));
        else
            g.check(cudnnConvolutionBackwardFilter(g.dnn, &one, x, a, y, b, how,
                                                   cudnnConvolutionBwdFilterAlgo_t(algorithm), room, workspace, &zero,
                                                   f, out));
    }

  private:
    gpu &g;
    waza_nn_op op;
    cudnnTensorDescriptor_t x = nullptr, y = nullptr;
    cudnnFilterDescriptor_t f = nullptr;
    cudnnConvolutionDescriptor_t how = nullptr;
    int algorithm = 0;

    // By cuDNN's ranking rather than by timing, so that every run makes the same choice.
    template <class Candidate, class Rank, class Measure, class A, class B, class Out>
    void choose_among(Rank rank, Measure measure, A a, B b, Out out) {
        Candidate ranked[MOST_ALGORITHMS];
        int count = 0;
        if (!g.check(rank(g.dnn, a, b, how, out, MOST_ALGORITHMS, &count, ranked))) return;
        for (const Candidate *c = ranked; c < ranked + count; c++) {
            algorithm = c->algo;
            if (c->status == CUDNN_STATUS_SUCCESS && c->determinism == CUDNN_DETERMINISTIC &&
                measure(g.dnn, a, b, how, out, c->algo, &workspace) == CUDNN_STATUS_SUCCESS &&
                workspace <= MOST_WORKSPACE)
                return;
        }
        workspace = 0;
        g.fail("cuDNN has no repeatable method for a convolution", "use a smaller batch");
    }

    void choose() {
        if (op == WAZA_NN_CONV)
            choose_among<cudnnConvolutionFwdAlgoPerf_t>(cudnnGetConvolutionForwardAlgorithm_v7,
                                                        cudnnGetConvolutionForwardWorkspaceSize, x, f, y);
        else if (op == WAZA_NN_CONV_INPUT_GRADIENT)
            choose_among<cudnnConvolutionBwdDataAlgoPerf_t>(cudnnGetConvolutionBackwardDataAlgorithm_v7,
                                                            cudnnGetConvolutionBackwardDataWorkspaceSize, f, y, x);
        else
            choose_among<cudnnConvolutionBwdFilterAlgoPerf_t>(cudnnGetConvolutionBackwardFilterAlgorithm_v7,
                                                              cudnnGetConvolutionBackwardFilterWorkspaceSize, x, y, f);
    }
};

static waza_nn_needs needs_of(const waza_nn_task *t) {
    const waza_nn_window &w = t->node->settings.window;
    waza_nn_needs needs = {};
    needs.flops = 2.0 * w.batch * w.out_height * w.out_width * filter_size(w);
    needs.method = is_linear(t->node) ? "cuBLAS" : "cuDNN";
    if (is_linear(t->node)) return needs;
    needs.packed = filter_size(w);
    needs.shared = (convolution(t).workspace + 2 * ALIGNMENT) / sizeof(float);
    return needs;
}

// Between a weight's [out, in, tap] and cuDNN's [out, tap, in], with each output's scale.
static void reorder(const waza_nn_task *t, const float *from, float *to, bool for_cudnn) {
    const waza_nn_window &w = t->node->settings.window;
    const unsigned taps = w.size * w.size, length = taps * w.channels, inner = for_cudnn ? w.channels : taps;
    const float *scale = t->in[2];
    each(gpu_of(t), filter_size(w), [=] __device__(unsigned i) {
        const unsigned output = i / length, at = i % length;
        to[i] = from[output * length + at % inner * (length / inner) + at / inner] * (scale ? scale[output] : 1);
    });
}

static void pack(const waza_nn_task *t) {
    if (!is_linear(t->node)) reorder(t, t->in[1], t->packed, true);
}

static void convolve(const waza_nn_task *t) {
    const waza_nn_window &w = t->node->settings.window;
    const size_t rows = w.batch * w.height * w.width, in = w.channels, out = w.out_channels;
    const matrix weights = {t->in[1], in};
    if (!is_linear(t->node)) convolution(t).run(t->in[0], t->packed, t->out, t->shared);
    else if (t->node->op == WAZA_NN_CONV) multiply(t, {t->in[0], in}, weights.flipped(), {t->out, out}, rows, out, in);
    else multiply(t, {t->in[0], out}, weights, {t->out, in}, rows, in, out);
    finish(t);
}

static void weight_gradient(const waza_nn_task *t) {
    const waza_nn_window &w = t->node->settings.window;
    const size_t rows = w.batch * w.height * w.width, in = w.channels, out = w.out_channels;
    if (is_linear(t->node))
        return multiply(t, matrix{t->in[1], out}.flipped(), {t->in[0], in}, {t->out, in}, out, in, rows);
    convolution(t).run(t->in[0], t->in[1], t->packed, t->shared);
    reorder(t, t->packed, t->out, false);
}

void add_convolutions(waza_nn_kernel *kernels) {
    kernels[WAZA_NN_CONV] = kernels[WAZA_NN_CONV_INPUT_GRADIENT] = {convolve, needs_of, pack};
    kernels[WAZA_NN_CONV_WEIGHT_GRADIENT] = {weight_gradient, needs_of, nullptr};
}
