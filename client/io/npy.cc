// NumPy's .npy: a header that is a Python dictionary, and then the array's bytes.

#include <utf8/checked.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "client/io/cells.h"
#include "client/io/formats.h"
#include "client/io/levels.h"
#include "client/io/text_chunks.h"
#include "core/types/image.h"

namespace nadir::io {
namespace {

struct NpyHeader {
  std::string_view type;  // Such as <f8.
  size_t item_bytes = 0;
  bool fortran_order = false;
  std::vector<int64_t> shape;
  std::string_view data;

  bool BigEndian() const { return type[0] == '>'; }
};

template <class T>
T Load(const char* at, bool big_endian) {
  std::array<char, sizeof(T)> bytes{};
  std::memcpy(bytes.data(), at, sizeof(T));
  if (big_endian) std::reverse(bytes.begin(), bytes.end());
  return std::bit_cast<T>(bytes);
}

// The rest of the dictionary, from the value of `key` on. Empty without that key.
std::string_view ValueOf(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) return {};
  return dictionary.substr(
      std::min(dictionary.find_first_not_of(' ', colon + 1), dictionary.size()));
}

std::optional<std::vector<int64_t>> ParseShape(std::string_view value) {
  if (!value.starts_with('(') || value.find(')') == std::string_view::npos) return std::nullopt;
  std::string sizes(value.substr(1, value.find(')') - 1));
  // Python 2 wrote 3L for 3.
  std::replace_if(
      sizes.begin(), sizes.end(), [](char c) { return c == ',' || c == 'L'; }, ' ');
  std::vector<int64_t> shape;
  std::string_view rest = sizes;
  for (std::string_view word = TakeWord(rest); !word.empty(); word = TakeWord(rest)) {
    const auto size = ParseCount(word);
    if (!size) return std::nullopt;
    shape.push_back(*size);
  }
  return shape;
}

absl::StatusOr<NpyHeader> ParseHeader(const Source& source) {
  const std::string_view bytes = source.bytes();
  const absl::Status damaged =
      source.Error("has no whole .npy header; save it again with numpy.save");
  constexpr size_t kLengthAt = 8;
  if (bytes.size() < kLengthAt + 4 || !bytes.starts_with(kNpyMagic)) return damaged;
  const int version = static_cast<uint8_t>(bytes[kNpyMagic.size()]);
  if (version < 1 || version > 3) {
    return source.Error("has .npy version {}; save it as version 1, 2 or 3", version);
  }
  const size_t start = kLengthAt + (version == 1 ? 2 : 4);
  const size_t length = version == 1 ? Load<uint16_t>(&bytes[kLengthAt], false)
                                     : Load<uint32_t>(&bytes[kLengthAt], false);
  if (length > bytes.size() - start) return damaged;
  const std::string_view dictionary = bytes.substr(start, length);
  const std::string_view type = ValueOf(dictionary, "descr");
  const std::string_view order = ValueOf(dictionary, "fortran_order");
  const auto shape = ParseShape(ValueOf(dictionary, "shape"));
  if (type.starts_with('[')) {
    return source.Error("holds records; save a plain array of numbers, or the table as CSV");
  }
  if (type.empty() || !shape || !(order.starts_with("True") || order.starts_with("False"))) {
    return damaged;
  }
  NpyHeader header{.type = type.substr(1, type.find(type[0], 1) - 1),
                   .fortran_order = order.starts_with("True"),
                   .shape = *shape,
                   .data = bytes.substr(start + length)};
  const auto is_printable = [](char c) { return c > ' ' && c <= '~'; };
  if (header.type.size() < 2 ||
      !std::all_of(header.type.begin(), header.type.end(), is_printable)) {
    return damaged;
  }
  const int64_t units = std::min(ParseCount(header.type.substr(2)).value_or(0), kMaxDimension);
  header.item_bytes = units * (header.type[1] == 'U' ? 4 : 1);
  return header;
}

absl::Status UnknownType(const Source& source, const NpyHeader& header) {
  return source.Error("holds values of type {}; save real numbers, as with astype(float)",
                      Quoted(header.type));
}

absl::Status CheckSizes(const Source& source, const NpyHeader& header, bool allows_channels) {
  if (allows_channels && header.shape.size() == 3) {
    const absl::Status fits = CheckImageShape({header.shape[0], header.shape[1], header.shape[2]});
    if (!fits.ok()) return source.Error("{}", std::string(fits.message()));
  } else if (header.shape.empty() || header.shape.size() > 2) {
    return source.Error(
        "has {} dimensions; save a row for each observation, as with "
        "a.reshape(len(a), -1), or an image as height x width x channels",
        header.shape.size());
  }
  size_t count = 1;
  for (const int64_t size : header.shape) {
    if (size < 1 || size > kMaxDimension) {
      return source.Error("has a dimension of {}; each must be from 1 to {}", size, kMaxDimension);
    }
    count *= size;
  }
  if (header.item_bytes == 0) return UnknownType(source, header);
  if (header.data.size() / header.item_bytes != count ||
      header.data.size() % header.item_bytes != 0) {
    return source.Error(
        "its header states {} values of {} bytes, but {} bytes follow; copy the "
        "file again, or save one array in it",
        count, header.item_bytes, header.data.size());
  }
  return absl::OkStatus();
}

// IEEE half precision.
struct Half {
  uint16_t bits;

  explicit operator float() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    float size = exponent == 0 ? std::ldexp(static_cast<float>(fraction), -24)
                               : std::ldexp(static_cast<float>(fraction + 1024), exponent - 25);
    if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 == 0 ? size : -size;
  }
};

// Native floats are used where they lie. The rest is converted a block at a time, so that the file
// and its copy are never both in memory.
template <class Stored, class Kept>
absl::StatusOr<Values> ReadValues(const Source& source, const NpyHeader& header, Dataset& dataset) {
  const size_t count = header.data.size() / sizeof(Stored);
  const bool big_endian = header.BigEndian();
  if (std::is_same_v<Stored, Kept> && !big_endian &&
      (header.data.data() - source.bytes().data()) % alignof(Kept) == 0) {
    source.LendTo(dataset);
    return Values(std::span(reinterpret_cast<const Kept*>(header.data.data()), count));
  }
  NADIR_ASSIGN_OR_RETURN(const auto values, AllocateIn<Kept>(dataset, count));
  constexpr size_t kBlock = size_t{1} << 20;
  for (size_t first = 0; first < count; first += kBlock) {
    const auto block = header.data.substr(first * sizeof(Stored), kBlock * sizeof(Stored));
    for (size_t i = 0; i < block.size() / sizeof(Stored); ++i) {
      values[first + i] = static_cast<Kept>(Load<Stored>(&block[i * sizeof(Stored)], big_endian));
    }
    source.Release(block);
  }
  return Values(std::span<const Kept>(values));
}

struct NumberType {
  std::string_view code;
  std::string_view name;
  absl::StatusOr<Values> (*read)(const Source&, const NpyHeader&, Dataset&);
};

// Each is kept as float where that is exact.
constexpr std::array<NumberType, 12> kNumberTypes = {{
    {"f8", "float64", ReadValues<double, double>},
    {"f4", "float32", ReadValues<float, float>},
    {"f2", "float16", ReadValues<Half, float>},
    {"i8", "int64", ReadValues<int64_t, double>},
    {"u8", "uint64", ReadValues<uint64_t, double>},
    {"i4", "int32", ReadValues<int32_t, double>},
    {"u4", "uint32", ReadValues<uint32_t, double>},
    {"i2", "int16", ReadValues<int16_t, float>},
    {"u2", "uint16", ReadValues<uint16_t, float>},
    {"i1", "int8", ReadValues<int8_t, float>},
    {"u1", "uint8", ReadValues<uint8_t, float>},
    {"b1", "bool", ReadValues<uint8_t, float>},
}};

// Labels saved as strings: UTF-32, padded with zeros.
absl::Status ReadLabels(const Source& source, const NpyHeader& header, Dataset& dataset) {
  std::vector<std::string> cells(dataset.rows);
  for (size_t at = 0; at < header.data.size(); at += 4) {
    const auto code_point = Load<uint32_t>(&header.data[at], header.BigEndian());
    try {
      if (code_point != 0)
        utf8::append(code_point, std::back_inserter(cells[at / header.item_bytes]));
    } catch (const utf8::invalid_code_point&) {
      return source.Error("row {} is not Unicode text; save it again", at / header.item_bytes + 1);
    }
  }
  for (std::string& cell : cells) cell = CanonicalText(std::move(cell));
  dataset.columns.push_back({"V1", MakeText(cells, dataset)});
  return absl::OkStatus();
}

// Notes what makes the matrix an image, and puts the channels of a pixel side by side.
void MarkAsImage(const NpyHeader& header, Dataset& dataset) {
  ImageTraits traits;
  if (const std::string_view code = header.type.substr(1); code == "u1" || code == "u2") {
    traits.depth = 8 * header.item_bytes;
    traits.white = (1 << *traits.depth) - 1;
  }
  if (header.shape.size() == 3) traits.channels = header.shape[2];
  traits.AddTo(dataset.annex);
  if (!traits.channels || !header.fortran_order) return;
  const ImageShape shape{header.shape[0], header.shape[1], header.shape[2]};
  const auto interleave = [&]<class T>(std::span<const T> planes) -> Values {
    std::vector<T> columns(planes.size());
    for (int64_t column = 0; column < shape.width * shape.channels; ++column) {
      const int64_t stored = column % shape.channels * shape.width + column / shape.channels;
      std::copy_n(&planes[stored * shape.height], shape.height, &columns[column * shape.height]);
    }
    return dataset.Own(std::move(columns));
  };
  Values& values = std::get<DenseMatrix>(dataset.matrix).values;
  values = std::visit(interleave, values);
}

}  // namespace

absl::StatusOr<Input> ReadNpy(const Source& source, bool allows_channels) {
  NADIR_ASSIGN_OR_RETURN(const NpyHeader header, ParseHeader(source));
  NADIR_RETURN_IF_ERROR(CheckSizes(source, header, allows_channels));
  Input input{.dataset = {.rows = header.shape[0]}};
  const int64_t columns = CountEntries(header.shape) / header.shape[0];
  if (header.type[1] == 'U' && columns == 1) {
    NADIR_RETURN_IF_ERROR(ReadLabels(source, header, input.dataset));
    input.description = "NumPy array, text";
    return input;
  }
  for (const NumberType& type : kNumberTypes) {
    if (type.code != header.type.substr(1)) continue;
    NADIR_ASSIGN_OR_RETURN(const Values values, type.read(source, header, input.dataset));
    input.dataset.matrix = DenseMatrix{columns, header.fortran_order, values};
    if (allows_channels) MarkAsImage(header, input.dataset);
    input.description =
        fmt::format("NumPy array, {}, {} order", type.name, header.fortran_order ? "Fortran" : "C");
    return input;
  }
  return UnknownType(source, header);
}

}  // namespace nadir::io
