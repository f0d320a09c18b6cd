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
  // The spectra of M and G'G, and for a symmetric kernel that of H.
  const Real* bound() const { return bound_.data(); }
  const Real* laplacian() const { return laplacian_.data(); }
  const Real* response() const { return parts_[0].response.data(); }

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
  Planes<Real> bound_;
  Planes<Real> laplacian_;
};

}  // namespace nadir::imaging
