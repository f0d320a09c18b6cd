// The ring is cut into tiles that fit the first cache, each with enough of its neighbours to take
// all four stages alone. With h = dt and the tendency f, a step is
//
//   a = x + h/2 f(x),  b = x + h/2 f(a),  c = x + h f(b),  M(x) = (a + 2 b + c - x) / 3 + h/6 f(c).
#include <algorithm>

#include "core/assimilation/models.h"
#include "core/linalg/parallel.h"

namespace nadir::assimilation {
namespace {

constexpr int kTile = 480;
constexpr int kHalo = 16;   // The adjoint reaches 11 variables to each side.
constexpr int kMargin = 8;  // Zeros beyond the halo, whose effect never gets through it.

// A tile's numbers, indexed from its first variable.
class Strip {
 public:
  explicit Strip(int length) : end_((length + 7) / 8 * 8 + kHalo) {
    std::fill_n(numbers_, kMargin, 0.0);
    std::fill_n(numbers_ + kMargin + kHalo + end_, kMargin, 0.0);
  }

  template <class Formula>
  const double* Set(Formula formula) {
    double* const out = numbers_ + kMargin + kHalo;
    const int end = end_;
#pragma omp simd
    for (int i = -kHalo; i < end; ++i) out[i] = formula(i);
    return out;
  }

  // The ring from `first` on. It is copied only where it wraps round.
  const double* View(Dynamics::In ring, int64_t first) {
    const int64_t size = std::ssize(ring);
    if (first >= kHalo + kMargin && first + end_ + kMargin <= size) return ring.data() + first;
    int64_t from = ((first - kHalo) % size + size) % size;
    for (int64_t i = 0; i < kHalo + end_; i += size - from, from = 0) {
      std::copy_n(ring.data() + from, std::min(size - from, kHalo + end_ - i),
                  numbers_ + kMargin + i);
    }
    return numbers_ + kMargin + kHalo;
  }

 private:
  alignas(64) double numbers_[kTile + 2 * (kHalo + kMargin)];
  int end_;
};

double Tendency(const double* x, double forcing) {
  return (x[1] - x[-2]) * x[-1] + (forcing - x[0]);
}
double TendencyTangent(const double* x, const double* d) {
  return (d[1] - d[-2]) * x[-1] + ((x[1] - x[-2]) * d[-1] - d[0]);
}
double TendencyAdjoint(const double* x, const double* w) {
  return w[1] * (x[2] - x[-1]) - w[0] + w[-1] * x[-2] - w[2] * x[1];
}
double MeanOfStages(double x, double a, double b, double c) {
  return x + ((a - x) + 2 * (b - x) + (c - x)) * (1.0 / 3);
}

struct Stages {
  const double* x;
  const double* a;
  const double* b;
  const double* c;
};

class Lorenz96 final : public Dynamics {
 public:
  Lorenz96(int64_t size, double dt, double forcing) : size_(size), dt_(dt), forcing_(forcing) {}

  int64_t size() const override { return size_; }

  void Step(int64_t /*step*/, In x, Out out) const override {
    ForEachTile(x, [&](int64_t first, int length, const Stages at) {
      Finish(out.subspan(first, length), [at, h = dt_, forcing = forcing_](int i) {
        return MeanOfStages(at.x[i], at.a[i], at.b[i], at.c[i]) +
               h / 6 * Tendency(at.c + i, forcing);
      });
    });
  }

  void Tangent(int64_t /*step*/, In x, In change, Out out) const override {
    ForEachTile(x, [&](int64_t first, int length, const Stages at) {
      Strip strips[] = {Strip(length), Strip(length), Strip(length), Strip(length)};
      const double h = dt_;
      const double* d = strips[0].View(change, first);
      const auto stage = [d](Strip& strip, double span, const double* base, const double* last) {
        return strip.Set([=](int i) { return d[i] + span * TendencyTangent(base + i, last + i); });
      };
      const double* a = stage(strips[1], h / 2, at.x, d);
      const double* b = stage(strips[2], h / 2, at.a, a);
      const double* c = stage(strips[3], h, at.b, b);
      Finish(out.subspan(first, length), [=](int i) {
        return MeanOfStages(d[i], a[i], b[i], c[i]) + h / 6 * TendencyTangent(at.c + i, c + i);
      });
    });
  }

  void Adjoint(int64_t /*step*/, In x, In weights, Out out) const override {
    ForEachTile(x, [&](int64_t first, int length, const Stages at) {
      Strip strips[] = {Strip(length), Strip(length), Strip(length), Strip(length)};
      const double h = dt_;
      const double* w = strips[0].View(weights, first);
      const auto stage = [w](Strip& strip, double share, double span, const double* base,
                             const double* last) {
        return strip.Set(
            [=](int i) { return share * w[i] + span * TendencyAdjoint(base + i, last + i); });
      };
      const double* c = stage(strips[1], 1.0 / 3, h / 6, at.c, w);
      const double* b = stage(strips[2], 2.0 / 3, h, at.b, c);
      const double* a = stage(strips[3], 1.0 / 3, h / 2, at.a, b);
      Finish(out.subspan(first, length), [=](int i) {
        return a[i] + b[i] + c[i] - w[i] * (1.0 / 3) + h / 2 * TendencyAdjoint(at.x + i, a + i);
      });
    });
  }

 private:
  template <class Task>
  void ForEachTile(In ring, const Task& task) const {
    ForEachRange(size_, 4 * static_cast<double>(size_), [&](Range range) {
      for (int64_t first = range.begin; first < range.end; first += kTile) {
        const int length = static_cast<int>(std::min<int64_t>(kTile, range.end - first));
        Strip strips[] = {Strip(length), Strip(length), Strip(length), Strip(length)};
        const double* x = strips[0].View(ring, first);
        const auto stage = [x, forcing = forcing_](Strip& strip, double span, const double* last) {
          return strip.Set([=](int i) { return x[i] + span * Tendency(last + i, forcing); });
        };
        const double* a = stage(strips[1], dt_ / 2, x);
        const double* b = stage(strips[2], dt_ / 2, a);
        task(first, length, Stages{x, a, b, stage(strips[3], dt_, b)});
      }
    });
  }

  template <class Formula>
  static void Finish(Out out, Formula formula) {
    const int length = static_cast<int>(out.size());
#pragma omp simd
    for (int i = 0; i < length; ++i) out[i] = formula(i);
  }

  int64_t size_;
  double dt_;
  double forcing_;
};

}  // namespace

std::unique_ptr<Dynamics> MakeLorenz96(int64_t size, double dt, double forcing) {
  return std::make_unique<Lorenz96>(size, dt, forcing);
}

}  // namespace nadir::assimilation
