#include "core/types/image.h"

#include <array>
#include <cmath>

#include "core/types/status.h"

namespace nadir {
namespace {

struct WholeTrait {
  const char* name;
  std::optional<int64_t> ImageTraits::*member;
  double most;
};

constexpr std::array<WholeTrait, 5> kWholeTraits = {{
    {"channels", &ImageTraits::channels, kMaxDimension},
    {"depth", &ImageTraits::depth, 32},
    {"white", &ImageTraits::white, 65535},
    {"orientation", &ImageTraits::orientation, 8},
    {"jpeg_step", &ImageTraits::jpeg_step, 255},
}};

absl::StatusOr<ImageLayout> CheckedLayout(ImageLayout layout) {
  const auto& [shape, traits] = layout;
  NADIR_RETURN_IF_ERROR(CheckImageShape(shape));
  if (traits.channels.value_or(1) != shape.channels) {
    return Invalid("arrays: 'channels' does not match the image");
  }
  if (traits.alpha && !traits.alpha->HasShape({shape.height, shape.width})) {
    return Invalid("arrays: 'alpha' must have {} rows of {} values", shape.height, shape.width);
  }
  return layout;
}

}  // namespace

absl::Status CheckImageShape(const ImageShape& shape) {
  if (shape.channels < 1 || shape.channels > kMaxChannels) {
    return Invalid(
        "the image has {} channels, and at most {} are taken; the axes of an array must be height, "
        "width and channels, in that order",
        shape.channels, kMaxChannels);
  }
  if (std::min(shape.height, shape.width) < 1 ||
      std::max(shape.height, shape.width) > kMaxImageSide || shape.samples() > kMaxImageSamples) {
    return Invalid(
        "the image claims {} x {} pixels, but a side must be from 1 to {}, and pixels times "
        "channels at most {}; if that size is right, cut it into tiles",
        shape.width, shape.height, kMaxImageSide, kMaxImageSamples);
  }
  return absl::OkStatus();
}

absl::StatusOr<ImageTraits> ImageTraits::From(const Annex& annex) {
  ImageTraits traits;
  for (const auto& [name, member, most] : kWholeTraits) {
    const Tensor* array = annex.Find(name);
    if (array == nullptr) continue;
    const double value = array->size() == 1 ? (*array)[0] : 0;
    if (!(value >= 1 && value <= most && value == std::floor(value))) {
      return Invalid("arrays: '{}' must be one whole number from 1 to {}", name, most);
    }
    traits.*member = static_cast<int64_t>(value);
  }
  if (const int64_t depth = traits.depth.value_or(8); depth != 8 && depth != 16 && depth != 32) {
    return Invalid("arrays: 'depth' must be 8, 16 or 32");
  }
  if (const Tensor* alpha = annex.Find("alpha")) traits.alpha = *alpha;
  for (const std::string& part : annex.Texts("color_profile")) traits.color_profile += part;
  const auto chunks = annex.Texts("png_chunks");
  traits.png_chunks.assign(chunks.begin(), chunks.end());
  return traits;
}

void ImageTraits::AddTo(Annex& annex) const {
  for (const auto& [name, member, most] : kWholeTraits) {
    if (const auto& value = this->*member) {
      annex.arrays[name] = Tensor::Of(std::vector{static_cast<double>(*value)});
    }
  }
  if (alpha) annex.arrays["alpha"] = *alpha;
  if (!color_profile.empty()) annex.texts["color_profile"] = {color_profile};
  if (!png_chunks.empty()) annex.texts["png_chunks"] = png_chunks;
}

std::string ImageLayout::InWords() const {
  std::string words = fmt::format("{} x {} pixels, ", shape.width, shape.height);
  words += shape.channels == 1   ? "grey"
           : shape.channels == 3 ? "colour"
                                 : fmt::format("{} channels", shape.channels);
  if (traits.alpha) words += " with alpha";
  if (traits.depth) words += fmt::format(", {} bits", *traits.depth);
  return words;
}

absl::StatusOr<ImageLayout> LayoutOf(const Dataset& dataset) {
  if (!std::holds_alternative<DenseMatrix>(dataset.matrix)) {
    return Invalid("this is no image; give a PNG, TIFF or JPEG file, or an array as .npy");
  }
  if (!dataset.columns.empty()) return Invalid("an image has no response; leave out --y");
  NADIR_ASSIGN_OR_RETURN(ImageTraits traits, ImageTraits::From(dataset.annex));
  const int64_t channels = traits.channels.value_or(1);
  if (dataset.MatrixColumns() % channels != 0) {
    return Invalid("arrays: {} 'channels' do not divide the {} columns", channels,
                   dataset.MatrixColumns());
  }
  return CheckedLayout(
      {{dataset.rows, dataset.MatrixColumns() / channels, channels}, std::move(traits)});
}

absl::StatusOr<ImageLayout> LayoutOf(const Tensor& planes, const Annex& annex) {
  if (planes.shape.size() != 3) return Invalid("arrays: 'image' must have three axes");
  NADIR_ASSIGN_OR_RETURN(ImageTraits traits, ImageTraits::From(annex));
  return CheckedLayout({{planes.shape[1], planes.shape[2], planes.shape[0]}, std::move(traits)});
}

}  // namespace nadir
