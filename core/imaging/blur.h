// The blur H of an image with mirrored edges, and systems in G'G and a bound M on H'H.
//
// M is diagonal under the cosine transform. For a kernel that is symmetric about both axes it is
// H'H. For another it is the sum of H'H over the kernel's four reflections, so no less than H'H.
#pragma once

#include <optional>

#include "core/imaging/convolution.h"
#include "core/imaging/cosine.h"

namespace nadir::imaging {

// For one thread at a time. Arguments are images of all channels, and `to` may be `from`.
template <class Real>
class Blur {
 public:
  // The matrix bound M + laplacian G'G + identity I.
  struct System {
    double bound = 0;
    double laplacian = 0;
    double identity = 0;
  };

  Blur(const ImageShape& shape, const BlurKernel& kernel);

  bool IsSymmetric() const { return is_symmetric_; }
  void Apply(const Real* from, Real* to) { Convolve(from, to, /*adjoint=*/false); }
  void ApplyAdjoint(const Real* from, Real* to) { Convolve(from, to, /*adjoint=*/true); }
  // Leaves out the flat image where the matrix is singular.
  void Solve(const System& system, const Real* from, Real* to);

  CosineTransform<Real>& transform() { return transform_; }
  // Gives use(i, root, laplacian) the spectra of G'G and of a square root of M, over the band that
  // begins at `first`. For a symmetric kernel that root is H.
  template <class Use>
  void VisitBand(int64_t first, Use use) const {
    constexpr int64_t kBand = CosineTransform<Real>::kBand;
    const Real* root = root_.data() + first;
    const Real* down = curvatures_down_.data() + first / shape_.width;
    for (int64_t x = 0; x < shape_.width; ++x) {
      const Real across = curvatures_across_[x];
#pragma omp simd
      for (int64_t k = 0; k < kBand; ++k) use(x * kBand + k, root[x * kBand + k], down[k] + across);
    }
  }

 private:
  // The part of the kernel that is even or odd along each axis. It turns each cosine into a cosine
  // or a sine, times its response.
  struct Part {
    Parity parity;
    Planes<Real> response;
  };

  Planes<Real> Response(const BlurKernel& kernel, Parity parity) const;
  void Convolve(const Real* from, Real* to, bool adjoint);
  void ConvolveByParts(const Real* from, Real* to, bool adjoint);

  ImageShape shape_;
  CosineTransform<Real> transform_;
  bool is_symmetric_ = true;
  std::vector<Part> parts_;
  std::optional<Convolution<Real>> direct_;  // In place of the parts, where it costs less.
  Planes<Real> root_;
  std::vector<Real> curvatures_down_;
  std::vector<Real> curvatures_across_;
};

}  // namespace nadir::imaging
