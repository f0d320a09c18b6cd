#include "client/cli/image_input.h"

#include <algorithm>
#include <numeric>

#include "client/cli/console.h"
#include "core/types/status.h"

namespace nadir::cli {

bool IsImage(const Dataset& dataset) {
  const absl::StatusOr<ImageLayout> layout = LayoutOf(dataset);
  return layout.ok() &&
         (layout->traits.channels || (layout->traits.depth && !layout->traits.white));
}

std::string DescribeImage(const std::string& name, const Input& input) {
  const ImageLayout layout = *LayoutOf(input.dataset);
  const ImageTraits& traits = layout.traits;
  std::string text =
      Printable(fmt::format("{}: {} ({})", name, layout.InWords(), input.description)) + '\n';
  const auto range = [](auto samples) {
    const auto [lowest, highest] = std::ranges::minmax(samples);
    return fmt::format("The samples run from {:.6g} to {:.6g}\n", lowest, highest);
  };
  text += std::visit(range, std::get<DenseMatrix>(input.dataset.matrix).values);
  if (traits.orientation)
    text += fmt::format("Its orientation, {}, is kept\n", *traits.orientation);
  if (!traits.color_profile.empty())
    text += fmt::format("Its colour profile, of {} bytes, is kept\n", traits.color_profile.size());
  return text;
}

absl::StatusOr<Attachment> KernelFromPicture(const Dataset& picture, const std::string& path) {
  NADIR_ASSIGN_OR_RETURN(const ImageLayout layout, LayoutOf(picture));
  const ImageShape& shape = layout.shape;
  const Values& samples = std::get<DenseMatrix>(picture.matrix).values;
  std::vector<double> weights(shape.pixels());
  for (int64_t i = 0; i < shape.samples(); ++i) {
    const int64_t pixel = i / shape.channels;
    weights[pixel] += At(samples, i) * (layout.traits.alpha ? (*layout.traits.alpha)[pixel] : 1);
  }
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (sum <= 0) return Invalid("{}: is black; draw the kernel in white on black", path);
  for (double& weight : weights) weight /= sum;
  return Attachment{shape.height, shape.width, false,
                    Tensor::Of(std::move(weights), {shape.height, shape.width})};
}

}  // namespace nadir::cli
