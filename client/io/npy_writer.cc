#include "client/io/npy_writer.h"

#include <fmt/format.h>

#include <bit>
#include <string>

namespace nadir {

static_assert(std::endian::native == std::endian::little);

void WriteNpyHeader(std::span<const int64_t> shape, std::FILE* stream) {
  constexpr size_t kPrefixBytes = 10;
  constexpr size_t kAlignment = 64;
  std::string header = fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}{}), }}",
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  header.append(kAlignment - 1 - (kPrefixBytes + header.size()) % kAlignment, ' ');
  header += '\n';
  header.insert(0, {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, static_cast<char>(header.size() % 256),
                    static_cast<char>(header.size() / 256)});
  std::fwrite(header.data(), 1, header.size(), stream);
}

void WriteNpyValues(std::span<const double> values, std::FILE* stream) {
  if (!values.empty()) std::fwrite(values.data(), sizeof(double), values.size(), stream);
}

}  // namespace nadir
