// The cosine transform of a plane, which makes G'G diagonal, and with it any convolution that is
// symmetric about both axes and mirrors the edges. Along an axis of length n, coefficient k is
// sum_i x[i] cos(pi k (i + 1/2) / n).
#pragma once

#include <absl/functional/function_ref.h>

#include "core/imaging/fft.h"
#include "core/imaging/planes.h"

namespace nadir::imaging {

// The axes along which sines stand in for the cosines. Their coefficient 0 must be edited to 0.
struct Parity {
  bool odd_down = false;
  bool odd_across = false;
};

// One axis: the real and the imaginary lanes are all separate real sequences.
template <class Real>
class CosineAxis {
 public:
  explicit CosineAxis(int64_t length);

  int64_t room() const { return fft_.room(); }
  // Each calls load(i) for every i, and only then store(i, value). `work` has room() entries.
  template <class Load, class Store>
  void Analyze(bool odd, Phasors<Real>* work, Load load, Store store) const;
  template <class Load, class Store>
  void Synthesize(bool odd, Phasors<Real>* work, Load load, Store store) const;

 private:
  int64_t length_;
  Fft<Real> fft_;
  std::vector<std::complex<Real>> twiddles_;
};

// For one thread at a time, which it shares its work out from.
template <class Real>
class CosineTransform {
 public:
  // A spectrum is cut into bands of this many frequencies down. A band holds them for frequency 0
  // across, then for frequency 1, and so on. The last band is filled up with zeros.
  static constexpr int64_t kBand = int64_t{2} * simd::kLanes<Real>;
  // Changes `count` coefficients, which begin at `first` in the spectrum.
  using Edit = absl::FunctionRef<void(int64_t first, int64_t count, Real* coefficients)>;

  CosineTransform(int64_t height, int64_t width);

  int64_t bands() const { return (height_ + kBand - 1) / kBand; }
  int64_t spectrum_size() const { return bands() * width_ * kBand; }

  // Transforms `from`, edits the spectrum and transforms it back. `to` may be `from`, or null.
  void Filter(const Real* from, Edit edit, Real* to, Parity analysis = {}, Parity synthesis = {});

 private:
  int64_t panels() const { return (width_ + kBand - 1) / kBand; }
  Phasors<Real>* Panel(int64_t panel) const;
  void AnalyzeColumns(const Real* from, bool odd, int64_t panel, Phasors<Real>* work) const;
  void SynthesizeColumns(Real* to, bool odd, int64_t panel, Phasors<Real>* work) const;
  // Between the panels and a line, which has an entry for each column.
  void TurnBand(int64_t band, Phasors<Real>* line, bool into_line) const;

  int64_t height_;
  int64_t width_;
  CosineAxis<Real> down_;
  CosineAxis<Real> across_;
  Planes<Real> panels_;  // Each holds kBand columns, transformed down.
};

}  // namespace nadir::imaging
