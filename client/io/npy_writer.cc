#include "client/io/npy_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>

namespace nadir {

static_assert(std::endian::native == std::endian::little);

namespace {

void WriteHeader(std::span<const int64_t> shape, size_t value_bytes, std::FILE* stream) {
  constexpr size_t kPrefixBytes = 10;
  constexpr size_t kAlignment = 64;
  std::string header =
      fmt::format("{{'descr': '<f{}', 'fortran_order': False, 'shape': ({}{}), }}", value_bytes,
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  header.append(kAlignment - 1 - (kPrefixBytes + header.size()) % kAlignment, ' ');
  header += '\n';
  header.insert(0, {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, static_cast<char>(header.size() % 256),
                    static_cast<char>(header.size() / 256)});
  std::fwrite(header.data(), 1, header.size(), stream);
}

template <class T>
void WriteColumns(std::span<const Values> columns, int64_t rows, std::FILE* stream) {
  constexpr int64_t kBlock = 64;  // Rows.
  const int64_t width = std::ssize(columns);
  WriteHeader(std::array{rows, width}, sizeof(T), stream);
  std::vector<T> block(std::min(kBlock, rows) * width);
  for (int64_t first = 0; first < rows && width > 0 && std::ferror(stream) == 0; first += kBlock) {
    const int64_t count = std::min(kBlock, rows - first);
    for (int64_t j = 0; j < width; ++j) {
      const auto copy = [&](auto values) {
        for (int64_t i = 0; i < count; ++i)
          block[i * width + j] = static_cast<T>(values[first + i]);
      };
      std::visit(copy, columns[j]);
    }
    std::fwrite(block.data(), sizeof(T), count * width, stream);
  }
}

}  // namespace

void WriteNpyHeader(std::span<const int64_t> shape, std::FILE* stream) {
  WriteHeader(shape, sizeof(double), stream);
}

void WriteNpyColumns(std::span<const Values> columns, int64_t rows, std::FILE* stream) {
  const bool are_floats = std::ranges::all_of(columns, [](const Values& values) {
    return std::holds_alternative<std::span<const float>>(values);
  });
  are_floats ? WriteColumns<float>(columns, rows, stream)
             : WriteColumns<double>(columns, rows, stream);
}

void WriteNpyValues(std::span<const double> values, std::FILE* stream) {
  if (!values.empty()) std::fwrite(values.data(), sizeof(double), values.size(), stream);
}

}  // namespace nadir
