// oneDNN's matrix product, for processors that waza has no kernel for. The library is large, so it is loaded only then.
#pragma once

#include <waza/base.h>

bool waza_nn_load_onednn(void);
// As multiply() in cpu/product.h, for one panel. Call it only once the library is loaded.
void waza_nn_onednn_product(size_t rows, size_t columns, size_t depth, const float *a, size_t a_row, size_t a_step,
                            const float *b, size_t b_step, float *c, size_t c_row, bool accumulate);
