// Between the core's vectors and the spans of a Dynamics.
#pragma once

#include "core/linalg/vector.h"
#include "core/types/tensor.h"

namespace nadir::assimilation {

using StateRef = Eigen::Map<Vector>;
using ConstStateRef = Eigen::Map<const Vector>;

// Of a contiguous vector, and writable if that is.
template <class Dense>
auto SpanOf(Dense&& vector) {
  return std::span(vector.data(), vector.size());
}

inline Tensor TensorOf(const Eigen::Ref<const Vector>& vector, std::vector<int64_t> shape = {}) {
  return Tensor::Of(std::vector(vector.data(), vector.data() + vector.size()), std::move(shape));
}

}  // namespace nadir::assimilation
