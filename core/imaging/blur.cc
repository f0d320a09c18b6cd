#include "core/imaging/blur.h"

namespace nadir::imaging {
namespace {

// A pair of transforms costs about as much as convolving with this many weights.
constexpr int64_t kWeightsPerPart = 120;

// The part of the kernel that has a parity, with its four quarters added into one.
struct Quarter {
  int64_t rows;
  int64_t columns;
  std::vector<double> weights;

  Quarter(const BlurKernel& kernel, Parity parity)
      : rows(kernel.rows / 2 + 1), columns(kernel.columns / 2 + 1) {
    const auto fold = [](int64_t offset, bool odd, const auto& at) {
      return offset == 0 ? (odd ? 0 : at(0)) : at(offset) + (odd ? -at(-offset) : at(-offset));
    };
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) {
        weights.push_back(fold(i, parity.odd_down, [&](int64_t y) {
          return fold(j, parity.odd_across, [&](int64_t x) { return kernel.At(y, x); });
        }));
      }
    }
  }

  // Whether it is no more than rounding in the kernel.
  bool IsNegligible(double gain) const {
    double size = 0;
    for (const double weight : weights) size += std::abs(weight);
    return size <= 1e-14 * std::abs(gain);
  }
};

// cos(pi m / length), or the sine, for m < 2 length.
std::vector<double> Wave(int64_t length, bool odd) {
  std::vector<double> wave(2 * length);
  for (int64_t m = 0; m < 2 * length; ++m) {
    const std::complex<double> turned = Clockwise(m, 2 * length);
    wave[m] = odd ? -turned.imag() : turned.real();
  }
  return wave;
}

// The spectrum of second differences along an axis, filled up with zeros.
template <class Real>
std::vector<Real> Curvatures(int64_t length, int64_t padded) {
  std::vector<Real> curvatures(padded);
  for (int64_t k = 0; k < length; ++k) curvatures[k] = std::norm(1.0 - Clockwise(k, 2 * length));
  return curvatures;
}

}  // namespace

template <class Real>
Blur<Real>::Blur(const ImageShape& shape, const BlurKernel& kernel)
    : shape_(shape),
      transform_(shape.height, shape.width),
      curvatures_down_(
          Curvatures<Real>(shape.height, transform_.bands() * CosineTransform<Real>::kBand)),
      curvatures_across_(Curvatures<Real>(shape.width, shape.width)) {
  for (const Parity parity : {Parity{false, false}, {false, true}, {true, false}, {true, true}}) {
    if (parts_.empty() || !Quarter(kernel, parity).IsNegligible(kernel.Gain()))
      parts_.push_back({parity, Response(kernel, parity)});
  }
  is_symmetric_ = parts_.size() == 1;
  root_ = is_symmetric_ ? parts_[0].response : Planes<Real>::Zeros(transform_.spectrum_size());
  if (is_symmetric_) return;
  for (const Part& part : parts_) {
    ForEachSample(root_.size(), [to = root_.data(), response = part.response.data()](int64_t i) {
      to[i] = std::sqrt(to[i] * to[i] + 4 * response[i] * response[i]);
    });
  }
  const int64_t weights = std::count_if(kernel.weights.begin(), kernel.weights.end(),
                                        [](double weight) { return weight != 0; });
  if (weights <= kWeightsPerPart * std::ssize(parts_)) {
    direct_.emplace(shape.height, shape.width, kernel);
    parts_.clear();
  }
}

template <class Real>
Planes<Real> Blur<Real>::Response(const BlurKernel& kernel, Parity parity) const {
  constexpr int64_t kBand = CosineTransform<Real>::kBand;
  const Quarter quarter(kernel, parity);
  const int64_t height = shape_.height;
  const int64_t width = shape_.width;
  const std::vector<double> down = Wave(height, parity.odd_down);
  const std::vector<double> across = Wave(width, parity.odd_across);
  Planes<Real> response(transform_.spectrum_size());
  const auto work = static_cast<double>(response.size() * quarter.columns);
  ForEachRange(transform_.bands(), work, [&](Range bands) {
    for (int64_t band = bands.begin; band < bands.end; ++band) {
      // The response of each column of the quarter to the band's frequencies.
      std::vector<double> columns(quarter.columns * kBand);
      for (int64_t k = 0; k < std::min(kBand, height - band * kBand); ++k) {
        for (int64_t i = 0; i < quarter.rows; ++i) {
          const double wave = down[(band * kBand + k) * i % (2 * height)];
          for (int64_t j = 0; j < quarter.columns; ++j)
            columns[j * kBand + k] += wave * quarter.weights[i * quarter.columns + j];
        }
      }
      for (int64_t x = 0; x < width; ++x) {
        double sums[kBand] = {};
        for (int64_t j = 0, m = 0; j < quarter.columns;
             ++j, m += m + x < 2 * width ? x : x - 2 * width) {
#pragma omp simd
          for (int64_t k = 0; k < kBand; ++k) sums[k] += across[m] * columns[j * kBand + k];
        }
        std::copy_n(sums, kBand, response.data() + (band * width + x) * kBand);
      }
    }
  });
  return response;
}

template <class Real>
void Blur<Real>::Convolve(const Real* from, Real* to, bool adjoint) {
  for (int64_t first = 0; first < shape_.samples(); first += shape_.pixels()) {
    if (!direct_) {
      ConvolveByParts(from + first, to + first, adjoint);
    } else if (adjoint) {
      direct_->ApplyAdjoint(from + first, to + first);
    } else {
      direct_->Apply(from + first, to + first);
    }
  }
}

template <class Real>
void Blur<Real>::ConvolveByParts(const Real* from, Real* to, bool adjoint) {
  const auto filter = [&](const Part& part, Real* result) {
    const auto scale = [&](int64_t first, int64_t count, Real* coefficients) {
      const Real* response = part.response.data() + first;
      for (int64_t i = 0; i < count; ++i) coefficients[i] *= response[i];
    };
    transform_.Filter(from, scale, result, adjoint ? part.parity : Parity(),
                      adjoint ? Parity() : part.parity);
  };
  if (is_symmetric_) return filter(parts_[0], to);
  const Planes<Real> sum(shape_.pixels());
  const Planes<Real> term(shape_.pixels());
  filter(parts_[0], sum.data());
  for (size_t k = 1; k < parts_.size(); ++k) {
    filter(parts_[k], term.data());
    ForEachSample(shape_.pixels(),
                  [result = k + 1 < parts_.size() ? sum.data() : to, a = sum.data(),
                   b = term.data()](int64_t i) { result[i] = a[i] + b[i]; });
  }
}

template <class Real>
void Blur<Real>::Solve(const System& system, const Real* from, Real* to) {
  const auto divide = [&](int64_t first, int64_t /*count*/, Real* coefficients) {
    VisitBand(
        first,
        [coefficients, a = static_cast<Real>(system.bound), b = static_cast<Real>(system.laplacian),
         c = static_cast<Real>(system.identity)](int64_t i, Real root, Real laplacian) {
          const Real diagonal = a * root * root + b * laplacian + c;
          coefficients[i] = diagonal > 0 ? coefficients[i] / diagonal : 0;
        });
  };
  for (int64_t first = 0; first < shape_.samples(); first += shape_.pixels())
    transform_.Filter(from + first, divide, to + first);
}

template class Blur<float>;
template class Blur<double>;

}  // namespace nadir::imaging
