// Products with a dense matrix that is given as lines (its rows or its columns) lying anywhere in
// memory. T is float or double; the arithmetic is double. Both use the threads that pay off.
#pragma once

#include "core/linalg/vector.h"

namespace nadir {

template <class T>
using Lines = std::span<const T* const>;

// out(l, v) = sum_i lines[l][offset + i] vectors(i, v).
template <class T>
void Dots(Lines<T> lines, Index offset, const ConstBlockRef& vectors, BlockRef out);

// out(i, v) += sum_l lines[l][offset + i] weights(l, v).
template <class T>
void AddCombinations(Lines<T> lines, Index offset, const ConstBlockRef& weights, BlockRef out);

}  // namespace nadir
