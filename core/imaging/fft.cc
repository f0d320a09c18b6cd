#include "core/imaging/fft.h"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "core/linalg/buffer.h"

namespace nadir::imaging {
namespace {

// Past this, a convolution costs less than a butterfly of that many points.
constexpr int kLargestRadix = 79;
// Blocks up to this long stay in the first cache through all their stages.
constexpr int64_t kCachedLength = 256;

// Empty for 1, and if a factor is over `largest`.
std::vector<int> Radices(int64_t length, int largest) {
  std::vector<int> radices;
  for (; length % 4 == 0; length /= 4) radices.push_back(4);
  for (int radix = 2; radix <= largest; ++radix) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  return length == 1 ? radices : std::vector<int>();
}

// Gives put(k, X[k]) the transform of x[0], x[stride], ..., once it has read them all. With Radix
// 0, that is `radix`, which is odd.
template <int Radix, class Real, class Put>
void Butterfly(const Phasors<Real>* x, int64_t stride, int radix, const std::complex<Real>* roots,
               const Put& put) {
  const Phasors<Real> first = x[0];
  if constexpr (Radix == 2) {
    const Phasors<Real> second = x[stride];
    put(0, first + second);
    put(1, first - second);
  } else if constexpr (Radix == 4) {
    const Phasors<Real> even_sum = first + x[2 * stride];
    const Phasors<Real> even_difference = first - x[2 * stride];
    const Phasors<Real> odd_sum = x[stride] + x[3 * stride];
    const Phasors<Real> odd_difference = x[stride] - x[3 * stride];
    put(0, even_sum + odd_sum);
    put(1, even_difference.MinusI(odd_difference));
    put(2, even_sum - odd_sum);
    put(3, even_difference.PlusI(odd_difference));
  } else {
    const int count = Radix > 0 ? Radix : radix;
    constexpr int kRoom = (Radix > 0 ? Radix : kLargestRadix) / 2 + 1;
    Phasors<Real> sums[kRoom];
    Phasors<Real> differences[kRoom];
    Phasors<Real> total = first;
    for (int j = 1; j <= count / 2; ++j) {
      sums[j] = x[j * stride] + x[(count - j) * stride];
      differences[j] = x[j * stride] - x[(count - j) * stride];
      total = total + sums[j];
    }
    put(0, total);
    for (int k = 1; k <= count / 2; ++k) {
      Phasors<Real> even = first;
      Phasors<Real> odd{};
      for (int j = 1, turns = k; j <= count / 2; ++j, turns += turns + k < count ? k : k - count) {
        even = even + sums[j] * roots[turns].real();
        odd = odd + differences[j] * roots[turns].imag();
      }
      put(k, even.PlusI(odd));
      put(count - k, even.MinusI(odd));
    }
  }
}

template <int Radix, class Stage, class Real>
void Butterflies(const Stage& stage, Phasors<Real>* data, int64_t count) {
  const int radix = Radix > 0 ? Radix : stage.radix;
  const int64_t length = stage.length;
  const int64_t stride = length / radix;
  const std::complex<Real>* roots = stage.roots.data();
  const std::complex<Real>* all_twiddles = stage.twiddles.data();
  for (Phasors<Real>* block = data; block < data + count; block += length) {
    Butterfly<Radix>(block, stride, radix, roots,
                     [&](int k, const Phasors<Real>& value) { block[k * stride] = value; });
    for (int64_t j = 1; j < stride; ++j) {
      const std::complex<Real>* twiddles = all_twiddles + j * (radix - 1);
      Butterfly<Radix>(block + j, stride, radix, roots, [&](int k, const Phasors<Real>& value) {
        block[j + k * stride] = k == 0 ? value : value * twiddles[k - 1];
      });
    }
  }
}

}  // namespace

std::complex<double> Clockwise(int64_t turns, int64_t period) {
  const double share = static_cast<double>(turns % period) / static_cast<double>(period);
  return std::polar(1.0, -2 * std::numbers::pi * share);
}

template <class Real>
Fft<Real>::Fft(int64_t length) : length_(length), places_(length) {
  const std::vector<int> radices = Radices(length, kLargestRadix);
  radices.empty() && length > 1 ? PlanConvolution() : PlanStages(radices);
}

template <class Real>
void Fft<Real>::PlanStages(const std::vector<int>& radices) {
  int64_t length = length_;
  for (const int radix : radices) {
    Stage& stage = stages_.emplace_back(Stage{length, radix});
    for (int k = 0; k < radix; ++k) stage.roots.emplace_back(Clockwise(k, radix));
    for (int64_t j = 0; j < length / radix; ++j) {
      for (int k = 1; k < radix; ++k) stage.twiddles.emplace_back(Clockwise(j * k, length));
    }
    const int64_t blocks = length_ / length;
    length /= radix;
    for (int64_t k = 0; k < length_; ++k) places_[k] += k / blocks % radix * length;
  }
}

// With c[j] = exp(-i pi j^2 / n), X[k] = c[k] sum_j x[j] c[j] conj(c[k - j]).
template <class Real>
void Fft<Real>::PlanConvolution() {
  int64_t padded = (2 * length_ + 15) / 16 * 16;
  while (Radices(padded, 5).empty()) padded += 16;
  inner_ = std::make_unique<Fft>(padded);
  std::iota(places_.begin(), places_.end(), 0);
  const Buffer<Phasors<Real>> filter(padded);
  std::fill_n(filter.data(), padded, Phasors<Real>{});
  for (int64_t j = 0; j < length_; ++j) {
    const std::complex<Real> chirp = chirp_.emplace_back(Clockwise(j * j, 2 * length_));
    filter[j].re[0] = chirp.real();
    filter[j].im[0] = -chirp.imag();
    filter[(padded - j) % padded] = filter[j];
  }
  inner_->Run(filter.data());
  for (int64_t k = 0; k < padded; ++k) {
    const Phasors<Real> value = filter[inner_->PlaceOf(k)] * (1 / static_cast<Real>(padded));
    response_.emplace_back(Real{value.re[0]}, Real{value.im[0]});
  }
}

template <class Real>
void Fft<Real>::Run(Phasors<Real>* data) const {
  inner_ ? Convolve(data) : RunFrom(0, data);
}

template <class Real>
void Fft<Real>::RunFrom(size_t stage, Phasors<Real>* block) const {
  if (stage == stages_.size()) return;
  const int64_t length = stages_[stage].length;
  if (length <= kCachedLength) {
    for (; stage < stages_.size(); ++stage) RunStage(stages_[stage], block, length);
    return;
  }
  RunStage(stages_[stage], block, length);
  const int radix = stages_[stage].radix;
  for (int k = 0; k < radix; ++k) RunFrom(stage + 1, block + k * (length / radix));
}

template <class Real>
void Fft<Real>::RunStage(const Stage& stage, Phasors<Real>* data, int64_t count) const {
  switch (stage.radix) {
    case 2:
      return Butterflies<2>(stage, data, count);
    case 3:
      return Butterflies<3>(stage, data, count);
    case 4:
      return Butterflies<4>(stage, data, count);
    case 5:
      return Butterflies<5>(stage, data, count);
    default:
      return Butterflies<0>(stage, data, count);
  }
}

template <class Real>
void Fft<Real>::Convolve(Phasors<Real>* data) const {
  const int64_t padded = inner_->length_;
  Phasors<Real>* product = data + padded;
  for (int64_t j = 0; j < length_; ++j) data[j] = data[j] * chirp_[j];
  std::fill(data + length_, product, Phasors<Real>{});
  inner_->Run(data);
  for (int64_t k = 0; k < padded; ++k) product[k] = data[inner_->PlaceOf(k)] * response_[k];
  // The inverse transform is the forward one, read backwards.
  inner_->Run(product);
  for (int64_t k = 0; k < length_; ++k)
    data[k] = product[inner_->PlaceOf(k == 0 ? 0 : padded - k)] * chirp_[k];
}

template class Fft<float>;
template class Fft<double>;

}  // namespace nadir::imaging
