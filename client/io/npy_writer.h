// Writing NumPy's .npy format: version 1.0, little-endian, C order. In float64:
//
//   WriteNpyHeader(shape, file.stream());
//   for (each row) WriteNpyValues(row, file.stream());
//   file.Commit();
//
// A failure to write stays on the stream, where AtomicFile::Commit finds it.
#pragma once

#include <cstdint>
#include <cstdio>
#include <span>

#include "core/types/tensor.h"

namespace nadir {

void WriteNpyHeader(std::span<const int64_t> shape, std::FILE* stream);

// Appends any number of values. In all they must fill the shape, last index fastest.
void WriteNpyValues(std::span<const double> values, std::FILE* stream);

// A whole file: the matrix that has these columns, in float32 if they all are.
void WriteNpyColumns(std::span<const Values> columns, int64_t rows, std::FILE* stream);

}  // namespace nadir
