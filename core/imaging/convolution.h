// Convolution of a plane with mirrored edges (c b a | a b c), weight by weight. It suits a kernel
// with few weights that are not 0.
#pragma once

#include "core/imaging/blur_kernel.h"
#include "core/imaging/planes.h"

namespace nadir::imaging {

template <class Real>
class Convolution {
 public:
  Convolution(int64_t height, int64_t width, const BlurKernel& kernel);

  // `to` may be `from`.
  void Apply(const Real* from, Real* to);
  void ApplyAdjoint(const Real* from, Real* to);

 private:
  struct Tap {
    int64_t offset;  // In the frame.
    Real weight;
  };

  // to[x] = sum of weight from[x + direction offset], for x < count.
  void CorrelateRow(const Real* from, int direction, int64_t count, Real* to) const;
  Real* FrameAt(int64_t y, int64_t x) const;
  double Work() const { return static_cast<double>(height_ * width_ * (4 + std::ssize(taps_))); }

  int64_t height_;
  int64_t width_;
  int64_t reach_down_;
  int64_t reach_across_;
  int64_t stride_;
  std::vector<Tap> taps_;
  Planes<Real> frame_;  // The plane, within a border of twice the reach.
};

}  // namespace nadir::imaging
