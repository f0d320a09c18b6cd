#include "client/io/image_file.h"

#include <absl/strings/ascii.h>

#include <array>
#include <filesystem>

#include "client/io/atomic_file.h"
#include "client/io/formats.h"
#include "client/io/npy_writer.h"
#include "client/io/raster.h"

namespace nadir {
namespace io {
namespace {

using namespace std::string_view_literals;

struct ImageFormat {
  std::string_view name;
  std::vector<std::string_view> extensions;
  std::vector<std::string_view> magics;
  int64_t most_bits;
  int64_t longest_side;
  bool holds_alpha;
  absl::StatusOr<Raster> (*decode)(std::string_view);
  absl::StatusOr<std::string> (*encode)(const Raster&);
};

std::span<const ImageFormat> ImageFormats() {
  // clang-format off
  static const std::array<ImageFormat, 3> kFormats = {{
      {"PNG", {".png"}, {"\x89PNG"}, 16, kMaxImageSide, true, DecodePng, EncodePng},
      {"JPEG", {".jpg", ".jpeg"}, {"\xff\xd8\xff"}, 8, 65'500, false, DecodeJpeg, EncodeJpeg},
      {"TIFF", {".tif", ".tiff"}, {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, 32, kMaxImageSide,
       true, DecodeTiff, EncodeTiff},
  }};
  // clang-format on
  return kFormats;
}

std::string LowerExtension(const std::string& path) {
  return absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
}

const ImageFormat* FormatByName(const std::string& path) {
  for (const ImageFormat& format : ImageFormats()) {
    if (std::ranges::count(format.extensions, LowerExtension(path)) > 0) return &format;
  }
  return nullptr;
}

const ImageFormat* FormatByContent(std::string_view bytes) {
  const auto begins = [&](std::string_view magic) { return bytes.starts_with(magic); };
  for (const ImageFormat& format : ImageFormats()) {
    if (std::ranges::any_of(format.magics, begins)) return &format;
  }
  return nullptr;
}

// Writes a plane as one component, and returns the samples that it clipped.
template <class Sample, class T>
int64_t PackPlane(const T* plane, double white, int64_t component, const Raster& raster) {
  const int64_t step = raster.components();
  auto* to = reinterpret_cast<Sample*>(raster.Row(0)) + component;
  int64_t clipped = 0;
  for (const T value : std::span(plane, raster.layout.shape.pixels())) {
    if constexpr (std::is_integral_v<Sample>) {
      constexpr double kTop = std::numeric_limits<Sample>::max();
      const double level = value * (kTop / white) + 0.5;
      const bool fits = level >= 0 && level < kTop + 1;
      clipped += fits ? 0 : 1;
      *to = static_cast<Sample>(fits ? level : level > 0 ? kTop : 0);
    } else {
      *to = static_cast<Sample>(value / white);
    }
    to += step;
  }
  return clipped;
}

int64_t PackComponent(const Tensor& planes, int64_t plane, double white, int64_t component,
                      const Raster& raster) {
  const auto pack = [&]<class T>(std::span<const T> all) {
    const T* first = all.data() + plane * raster.layout.shape.pixels();
    return (raster.depth() == 8    ? PackPlane<uint8_t, T>
            : raster.depth() == 16 ? PackPlane<uint16_t, T>
                                   : PackPlane<float, T>)(first, white, component, raster);
  };
  return std::visit(pack, planes.values);
}

absl::Status WriteImageArray(const std::string& path, const ImageLayout& layout,
                             const Tensor& planes) {
  const ImageShape& shape = layout.shape;
  NADIR_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
  const std::array axes = {shape.height, shape.width, shape.channels};
  WriteNpyHeader(std::span(axes).first(layout.traits.channels ? 3 : 2), file.stream());
  std::vector<double> row(shape.width * shape.channels);
  for (int64_t y = 0; y < shape.height; ++y) {
    for (int64_t c = 0; c < shape.channels; ++c) {
      for (int64_t x = 0; x < shape.width; ++x)
        row[x * shape.channels + c] = planes[shape.Row(c, y) + x];
    }
    WriteNpyValues(row, file.stream());
  }
  return file.Commit();
}

}  // namespace

bool LooksLikeImage(const Source& source) {
  return FormatByContent(source.bytes()) != nullptr || FormatByName(source.name()) != nullptr;
}

absl::StatusOr<Input> ReadImage(const Source& source) {
  const ImageFormat* format = FormatByContent(source.bytes());
  if (format == nullptr) {
    return source.Error(
        "does not begin as a PNG, TIFF or JPEG image does; it is damaged, or in another format, so "
        "save it again as one of those");
  }
  const absl::StatusOr<Raster> raster = format->decode(source.bytes());
  if (!raster.ok()) return source.Error("{}", std::string(raster.status().message()));
  return ToInput(*raster, format->name);
}

}  // namespace io

absl::Status CheckImageFormat(const std::string& path, const ImageLayout* layout) {
  if (io::LowerExtension(path) == ".npy") return absl::OkStatus();
  const io::ImageFormat* format = io::FormatByName(path);
  if (format == nullptr)
    return Invalid("{}: the name tells no format; end it in .png, .tif, .jpg or .npy", path);
  if (layout == nullptr) return absl::OkStatus();
  const auto& [shape, traits] = *layout;
  if (shape.channels != 1 && shape.channels != 3) {
    return Invalid("{}: a picture has 1 channel or 3, and this image has {}; name a .npy file",
                   path, shape.channels);
  }
  if (traits.depth > format->most_bits || (traits.alpha && !format->holds_alpha) ||
      std::max(shape.height, shape.width) > format->longest_side) {
    return Invalid("{}: {} cannot hold an image of {}; name a {} file", path, format->name,
                   layout->InWords(), traits.depth == 32 ? ".tif" : ".png or .tif");
  }
  return absl::OkStatus();
}

absl::StatusOr<WrittenImage> WriteImage(const std::string& path, const ImageLayout& layout,
                                        const Tensor& planes) {
  NADIR_RETURN_IF_ERROR(CheckImageFormat(path, &layout));
  const io::ImageFormat* format = io::FormatByName(path);
  if (format == nullptr) {
    NADIR_RETURN_IF_ERROR(io::WriteImageArray(path, layout, planes));
    return WrittenImage{.depth = 64};
  }
  const auto& [shape, traits] = layout;
  WrittenImage written{.depth = traits.depth.value_or(format->most_bits)};
  io::Raster raster{.layout = layout, .has_alpha = traits.alpha.has_value()};
  raster.layout.traits.depth = written.depth;
  NADIR_RETURN_IF_ERROR(raster.Allocate());
  const auto white = static_cast<double>(traits.white.value_or(1));
  for (int64_t c = 0; c < shape.channels; ++c)
    written.clipped += io::PackComponent(planes, c, white, c, raster);
  if (traits.alpha) io::PackComponent(*traits.alpha, 0, 1, shape.channels, raster);
  NADIR_ASSIGN_OR_RETURN(const std::string bytes, format->encode(raster));
  NADIR_RETURN_IF_ERROR(WriteFileAtomically(path, bytes));
  return written;
}

}  // namespace nadir
