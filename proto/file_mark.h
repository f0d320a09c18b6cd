// The start of each of Nadir's binary files: eight bytes of magic, then a format version.
#pragma once

#include <absl/status/status.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "core/types/status.h"

namespace nadir {

static_assert(std::endian::native == std::endian::little, "Files and uploads are little-endian");

template <class T>
std::string_view BytesOf(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T>
std::string Encode(T number) {
  return std::string(BytesOf<T>({&number, 1}));
}

// `bytes` must hold at least a T.
template <class T>
T Decode(std::string_view bytes) {
  T number;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

struct FileMark {
  static constexpr size_t kSize = 12;

  std::string_view magic;
  uint32_t version;
  std::string_view kind;  // "model"

  std::string Bytes() const { return std::string(magic) + Encode(version); }

  absl::Status Check(std::string_view file) const {
    if (file.size() < kSize || !file.starts_with(magic)) {
      return Invalid("not a Nadir {} file", kind);
    }
    if (const auto found = Decode<uint32_t>(file.substr(magic.size())); found > version) {
      return Invalid("this {} has format version {}, and Nadir {} reads up to {}; upgrade Nadir",
                     kind, found, NADIR_VERSION, version);
    }
    return absl::OkStatus();
  }
};

}  // namespace nadir
