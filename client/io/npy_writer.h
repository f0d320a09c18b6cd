// Writing NumPy's .npy format: version 1.0, little-endian float64, C order.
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

namespace nadir {

void WriteNpyHeader(std::span<const int64_t> shape, std::FILE* stream);

// Appends any number of values. In all they must fill the shape, last index fastest.
void WriteNpyValues(std::span<const double> values, std::FILE* stream);

}  // namespace nadir
