// Fourier transforms of any length, of as many sequences at once as a vector register has lanes.
// Lanes never mix, so every operation works at the register's full width.
#pragma once

#include <complex>
#include <memory>
#include <vector>

#include "core/linalg/simd.h"

namespace nadir::imaging {

// A complex number in each lane.
template <class Real>
struct Phasors {
  simd::Pack<Real> re;
  simd::Pack<Real> im;

  Phasors operator+(const Phasors& other) const { return {re + other.re, im + other.im}; }
  Phasors operator-(const Phasors& other) const { return {re - other.re, im - other.im}; }
  Phasors operator*(Real factor) const { return {re * factor, im * factor}; }
  Phasors operator*(std::complex<Real> z) const {
    return {re * z.real() - im * z.imag(), re * z.imag() + im * z.real()};
  }
  // this + i other, and this - i other.
  Phasors PlusI(const Phasors& other) const { return {re - other.im, im + other.re}; }
  Phasors MinusI(const Phasors& other) const { return {re + other.im, im - other.re}; }
};

// exp(-2 pi i turns / period).
std::complex<double> Clockwise(int64_t turns, int64_t period);

// X[k] = sum_j x[j] exp(-2 pi i j k / n), in place, by decimation in frequency. A length with a
// large prime factor becomes a convolution (Bluestein).
template <class Real>
class Fft {
 public:
  explicit Fft(int64_t length);

  // The entries that Run needs, of which the first hold x.
  int64_t room() const { return inner_ ? 2 * inner_->length_ : length_; }
  void Run(Phasors<Real>* data) const;
  // Where Run leaves X[k].
  int64_t PlaceOf(int64_t k) const { return places_[k]; }

 private:
  struct Stage {
    int64_t length;  // Of the blocks that it splits.
    int radix;
    std::vector<std::complex<Real>> roots;     // Of unity, of the radix.
    std::vector<std::complex<Real>> twiddles;  // Radix - 1 for each butterfly of a block.
  };

  void PlanStages(const std::vector<int>& radices);
  void PlanConvolution();
  void RunFrom(size_t stage, Phasors<Real>* block) const;
  void RunStage(const Stage& stage, Phasors<Real>* data, int64_t count) const;
  void Convolve(Phasors<Real>* data) const;

  int64_t length_;
  std::vector<Stage> stages_;
  std::vector<int32_t> places_;
  std::unique_ptr<Fft> inner_;  // For the convolution, as are the next two.
  std::vector<std::complex<Real>> chirp_;
  std::vector<std::complex<Real>> response_;
};

}  // namespace nadir::imaging
