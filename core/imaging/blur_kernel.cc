#include "core/imaging/blur_kernel.h"

#include <absl/strings/numbers.h>

#include <cmath>
#include <numeric>

#include "core/types/attachment.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::imaging {
namespace {

constexpr std::string_view kGaussian = "gaussian:";
constexpr int64_t kLongestKernel = 257;
constexpr double kWidestGaussian = 32;

// Cut off at 4 sigma, as SciPy's is.
absl::StatusOr<BlurKernel> GaussianKernel(const std::string& text) {
  double sigma = 0;
  if (!absl::SimpleAtod(text, &sigma) || !(sigma > 0 && sigma <= kWidestGaussian)) {
    return OptionError("blur",
                       fmt::format("SIGMA in gaussian:SIGMA must be a number of pixels above "
                                   "0 and at most {}, not {}",
                                   kWidestGaussian, Quoted(text)));
  }
  const int64_t radius = std::lround(4 * sigma);
  std::vector<double> profile;
  for (int64_t i = -radius; i <= radius; ++i)
    profile.push_back(std::exp(-std::pow(static_cast<double>(i) / sigma, 2) / 2));
  const double sum = std::accumulate(profile.begin(), profile.end(), 0.0);
  BlurKernel kernel{2 * radius + 1, 2 * radius + 1, {}};
  for (const double down : profile) {
    for (const double across : profile) kernel.weights.push_back(down * across / (sum * sum));
  }
  return kernel;
}

}  // namespace

double BlurKernel::Gain() const { return std::accumulate(weights.begin(), weights.end(), 0.0); }

double BlurKernel::At(int64_t down, int64_t across) const {
  const int64_t i = rows / 2 + down;
  const int64_t j = columns / 2 + across;
  return i >= 0 && i < rows && j >= 0 && j < columns ? weights[i * columns + j] : 0;
}

bool NamesGaussian(const Spec& spec) {
  return spec.imaging.blur.value_or("").starts_with(kGaussian);
}

absl::StatusOr<BlurKernel> FindKernel(const Spec& spec, const Annex& annex) {
  if (NamesGaussian(spec)) return GaussianKernel(spec.imaging.blur->substr(kGaussian.size()));
  if (!spec.imaging.blur && !HasAttachment(annex, "blur")) {
    return OptionError("blur", "deblur needs the blur: add --blur gaussian:SIGMA or --blur FILE");
  }
  NADIR_ASSIGN_OR_RETURN(const Attachment found, FindAttachment(annex, "blur"));
  if (std::max(found.rows, found.columns) > kLongestKernel) {
    return OptionError("blur", fmt::format("the kernel has {} and {}, and at most {} of each are "
                                           "taken; crop it around its centre",
                                           Counted(found.rows, "row"),
                                           Counted(found.columns, "column"), kLongestKernel));
  }
  BlurKernel kernel{found.rows, found.columns, found.Dense()};
  double size = 0;
  for (const double weight : kernel.weights) size += std::abs(weight);
  if (const double gain = std::abs(kernel.Gain());
      !(gain >= 1e-6 * size && gain >= 1e-12 && gain <= 1e12)) {
    return OptionError("blur", fmt::format("the kernel's weights add up to {:.3g}, so it is no "
                                           "blur; they should add up to about 1",
                                           kernel.Gain()));
  }
  return kernel;
}

}  // namespace nadir::imaging
