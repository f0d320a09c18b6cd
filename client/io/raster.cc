#include "client/io/raster.h"

#include <limits>

#include "core/types/printable.h"

namespace nadir::io {
namespace {

constexpr uint32_t kOrientationTag = 0x0112;

template <class Sample>
void Unpack(const Raster& raster, std::span<float> samples, std::span<float> alpha) {
  constexpr float kWhite = std::is_integral_v<Sample> ? std::numeric_limits<Sample>::max() : 1;
  const int64_t channels = raster.layout.shape.channels;
  const auto* from = reinterpret_cast<const Sample*>(raster.Row(0));
  if (!raster.has_alpha) {
    for (float& sample : samples) sample = static_cast<float>(*from++) / kWhite;
    return;
  }
  for (int64_t pixel = 0; pixel < std::ssize(alpha); ++pixel, from += channels + 1) {
    const auto opacity = static_cast<float>(from[channels]);
    const float white = raster.is_premultiplied && opacity > 0 ? opacity : kWhite;
    for (int64_t c = 0; c < channels; ++c)
      samples[pixel * channels + c] = static_cast<float>(from[c]) / white;
    alpha[pixel] = opacity / kWhite;
  }
}

}  // namespace

absl::Status Raster::Allocate() {
  NADIR_RETURN_IF_ERROR(CheckImageShape(layout.shape));
  NADIR_ASSIGN_OR_RETURN(bytes, Mapping::Allocate(layout.shape.height * row_bytes()));
  return absl::OkStatus();
}

absl::StatusOr<Input> ToInput(const Raster& raster, std::string_view format) {
  ImageLayout layout = raster.layout;
  const ImageShape& shape = layout.shape;
  Input input{.dataset = {.rows = shape.height}, .notes = raster.notes};
  Dataset& dataset = input.dataset;
  NADIR_ASSIGN_OR_RETURN(const auto samples, AllocateIn<float>(dataset, shape.samples()));
  std::vector<float> alpha(raster.has_alpha ? shape.pixels() : 0);
  (raster.depth() == 8    ? Unpack<uint8_t>
   : raster.depth() == 16 ? Unpack<uint16_t>
                          : Unpack<float>)(raster, samples, alpha);
  dataset.matrix =
      DenseMatrix{shape.width * shape.channels, false, std::span<const float>(samples)};
  if (shape.channels > 1) layout.traits.channels = shape.channels;
  if (raster.has_alpha)
    layout.traits.alpha = Tensor::Of(std::move(alpha), {shape.height, shape.width});
  layout.traits.AddTo(dataset.annex);
  input.description = fmt::format("{} image", format);
  return input;
}

absl::Status DamagedImage(std::string_view format, std::string_view cause) {
  return Invalid("is a damaged {} image ({}); copy or save it again", format, Printable(cause));
}

absl::Status OverstatedImage(std::string_view format, const ImageShape& shape, size_t file_bytes) {
  return DamagedImage(
      format, fmt::format("it claims {} x {} pixels, which its {} bytes cannot hold", shape.width,
                          shape.height, file_bytes));
}

std::optional<int64_t> OrientationIn(std::string_view exif) {
  const auto number = [&](size_t at, size_t size) {
    uint32_t value = 0;
    for (size_t i = 0; i < size && at + size <= exif.size(); ++i)
      value = value << 8 | static_cast<uint8_t>(exif[exif[0] == 'M' ? at + i : at + size - 1 - i]);
    return value;
  };
  constexpr size_t kEntryBytes = 12;
  const size_t directory = number(4, 4);
  for (size_t entry = 0; entry < number(directory, 2); ++entry) {
    const size_t at = directory + 2 + entry * kEntryBytes;
    if (number(at, 2) != kOrientationTag) continue;
    const uint32_t value = number(at + 8, number(at + 2, 2) == 4 ? 4 : 2);  // A long, or a short.
    if (value >= 1 && value <= 8) return value;
  }
  return std::nullopt;
}

std::string ExifWith(int64_t orientation) {
  using namespace std::string_literals;
  // The header, a directory of one entry with one short, and no further directory.
  return "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + static_cast<char>(orientation) +
         "\0\0\0\0\0\0"s;
}

}  // namespace nadir::io
