// What makes a matrix an image, as it travels in the annex of a dataset and on into a model's.
//
// The dataset's matrix has a row for each row of pixels, with the channels of a pixel side by side.
// Each member below is the array of its name, or for the last two the texts, and may be absent.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "core/types/dataset.h"

namespace nadir {

inline constexpr int64_t kMaxChannels = 64;
inline constexpr int64_t kMaxImageSide = 1'000'000;
inline constexpr int64_t kMaxImageSamples = int64_t{1} << 29;  // Pixels times channels.

struct ImageShape {
  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 1;

  int64_t pixels() const { return height * width; }
  int64_t samples() const { return pixels() * channels; }
  // Where a row starts, if the channels are planes one after another.
  int64_t Row(int64_t channel, int64_t y) const { return (channel * height + y) * width; }
  bool operator==(const ImageShape&) const = default;
};

// Refuses a shape past the limits above. Its lengths may be anything.
absl::Status CheckImageShape(const ImageShape& shape);

struct ImageTraits {
  std::optional<int64_t> channels;     // Absent for an image of two axes.
  std::optional<int64_t> depth;        // The bits of a sample in its file: 8, 16, or 32 for floats.
  std::optional<int64_t> white;        // The number that stands for white, if it is not 1.
  std::optional<int64_t> orientation;  // Exif's code, from 1 to 8. The pixels are as stored.
  std::optional<int64_t> jpeg_step;    // The levels to which JPEG rounded its low frequencies.
  std::optional<Tensor> alpha;         // Height x width, from 0 to 1.
  std::string color_profile;           // In ICC's format.
  std::vector<std::string> png_chunks;  // Those on colour and resolution: a name, then the data.

  // Refuses what is malformed. Only the shape of `alpha` is left to the caller.
  static absl::StatusOr<ImageTraits> From(const Annex& annex);
  void AddTo(Annex& annex) const;
};

struct ImageLayout {
  ImageShape shape;
  ImageTraits traits;

  // "640 x 480 pixels, colour with alpha, 8 bits"
  std::string InWords() const;
};

// Refuses a dataset that is no image.
absl::StatusOr<ImageLayout> LayoutOf(const Dataset& dataset);
// For a model's image, of channels x height x width, and the model's annex.
absl::StatusOr<ImageLayout> LayoutOf(const Tensor& planes, const Annex& annex);

}  // namespace nadir
