// The problem: minimise |H u - f|^2 / 2 + lambda sum_pixels |G u|, where H is the identity for
// denoising. Its dual: maximise q.f - |q|^2 / 2 subject to H'q = lambda G'p and |p| <= 1.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <tuple>

#include "core/imaging/blur.h"
#include "core/imaging/engine.h"

namespace nadir::imaging {

struct Bounds {
  double objective = 0;
  double gap = 0;  // Relative, and proven.
};

// For one thread at a time.
class Restoration {
 public:
  // Refuses all that cannot be solved. It may keep views of the dataset's numbers. `attachments`
  // holds the kernel's file, if the spec needs one.
  static absl::StatusOr<Restoration> From(const Spec& spec, const Dataset& dataset,
                                          const Annex& attachments);

  const ImageShape& shape() const { return layout_.shape; }
  const ImageTraits& traits() const { return layout_.traits; }
  const Tensor& observed() const { return observed_; }
  bool deblurs() const { return deblurs_; }
  double gain() const { return gain_; }
  // The root mean square of f about the means of its channels.
  double spread() const { return spread_; }
  double lowest() const { return lowest_; }
  double highest() const { return highest_; }
  double magnitude() const { return std::max(-lowest_, highest_); }
  // About the size of lambda p over that of G u, which sets the penalties of splitting methods.
  double Stiffness(double lambda) const { return lambda * std::abs(gain_) / spread_; }
  // Single, unless the numbers would leave its range or be lost in its rounding.
  Precision FirstPrecision(double lambda) const;

  // Made when first asked for.
  template <class Real>
  Blur<Real>& blur() const {
    auto& made = std::get<std::optional<Blur<Real>>>(blurs_);
    return made ? *made : made.emplace(shape(), kernel_);
  }

  // f over the gain, with no dual point. It may be a view of the dataset.
  Estimate Untouched() const;
  // The best flat image, with the least field that meets the dual's equation. If that field lies
  // within the unit ball, the image is optimal. Lambda is above 0.
  Estimate Flat(double lambda) const;

  // |H u - f|^2.
  double Misfit(const Values& image) const;
  double Objective(const Values& image, double lambda) const;
  // In double, for any finite estimate of the right shape.
  Bounds Certify(const Estimate& estimate, double lambda) const;

 private:
  absl::Status Survey();
  // Takes each channel's mean out of q, and moves p as little as it takes for H'q = lambda G'p.
  void Balance(double* residual, double* field, double lambda) const;
  double DenoisingBound(const Estimate& estimate, double lambda) const;
  double DeblurringBound(const Estimate& estimate, double lambda) const;

  ImageLayout layout_;
  Tensor observed_;
  bool deblurs_ = false;
  BlurKernel kernel_;
  double gain_ = 1;
  std::vector<double> means_;
  double spread_ = 0;
  double lowest_ = 0;
  double highest_ = 0;
  mutable std::tuple<std::optional<Blur<float>>, std::optional<Blur<double>>> blurs_;
};

// Gives a deblurred image the residual and the field that certify it best, starting from its own
// field. More rounds suit a more accurate image. A request to stop only cuts them short.
Estimate RepairDual(const Restoration& problem, double lambda, const Estimate& estimate,
                    int rounds);

}  // namespace nadir::imaging
