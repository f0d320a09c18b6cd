// The ring is cut into tiles that fit the first cache, each with enough of its neighbours to take
// all four stages alone. With h = dt and the tendency f, a step is
//
//   a = x + h/2 f(x),  b = x + h/2 f(a),  c = x + h f(b),  M(x) = (a + 2 b + c - x) / 3 + h/6 f(c).
#include <algorithm>
#include <utility>

#include "core/assimilation/models.h"
#include "core/linalg/parallel.h"
#include "core/linalg/simd.h"

namespace nadir::assimilation {
namespace {

constexpr int kTile = 480;
constexpr int kHalo = 16;   // The adjoint reaches 11 variables to each side.
constexpr int kMargin = 8;  // Zeros beyond the halo, whose effect never gets through it.

constexpr int kLanes = simd::kLanes<double>;
using Pack = simd::Pack<double>;

Pack PackAt(const double* numbers) { return simd::Load<double>(numbers); }

// A register of variables with its neighbours. Shuffles shift it, since a shifted load would
// straddle two cache lines.
class Around {
 public:
  explicit Around(const double* at)
      : before_(PackAt(at - kLanes)), own_(PackAt(at)), after_(PackAt(at + kLanes)) {}

  template <int kBy>
  Pack Shifted() const {
    return [&]<int... kLane>(std::integer_sequence<int, kLane...>) {
      if constexpr (kBy < 0) {
        return __builtin_shufflevector(before_, own_, (kLanes + kBy + kLane)...);
      } else {
        return __builtin_shufflevector(own_, after_, (kBy + kLane)...);
      }
    }
    (std::make_integer_sequence<int, kLanes>());
  }
  Pack own() const { return own_; }
  Pack Left() const { return Shifted<-1>(); }
  Pack Spread() const { return Shifted<1>() - Shifted<-2>(); }

 private:
  Pack before_;
  Pack own_;
  Pack after_;
};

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
    for (int i = -kHalo; i < end; i += kLanes) simd::Store(formula(i), out + i);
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

Pack Tendency(const double* at, double forcing) {
  const Around x(at);
  return x.Spread() * x.Left() + (forcing - x.own());
}
Pack TendencyTangent(const double* at, const double* change) {
  const Around x(at);
  const Around d(change);
  return d.Spread() * x.Left() + (x.Spread() * d.Left() - d.own());
}
Pack TendencyAdjoint(const double* at, const double* weights) {
  const Around x(at);
  const Around w(weights);
  return w.Shifted<1>() * (x.Shifted<2>() - x.Left()) - w.own() + w.Left() * x.Shifted<-2>() -
         w.Shifted<2>() * x.Shifted<1>();
}

struct Stages {
  const double* x;
  const double* a;
  const double* b;
  const double* c;

  // (a + 2 b + c - x) / 3.
  Pack Mean(int i) const {
    return (PackAt(a + i) - PackAt(x + i) + PackAt(c + i) + 2 * PackAt(b + i)) * (1.0 / 3);
  }
};

class Lorenz96 final : public Dynamics {
 public:
  Lorenz96(int64_t size, double dt, double forcing) : size_(size), dt_(dt), forcing_(forcing) {}

  int64_t size() const override { return size_; }

  void Step(int64_t /*step*/, In x, Out out) const override {
    ForEachTile(x, [&](int64_t first, int length, const Stages at) {
      Finish(out.subspan(first, length), [at, h = dt_, forcing = forcing_](int i) {
        return at.Mean(i) + h / 6 * Tendency(at.c + i, forcing);
      });
    });
  }

  void Tangent(int64_t /*step*/, In x, In change, Out out) const override {
    ForEachTile(x, [&](int64_t first, int length, const Stages at) {
      Strip strips[] = {Strip(length), Strip(length), Strip(length), Strip(length)};
      const double h = dt_;
      const double* d = strips[0].View(change, first);
      const auto stage = [d](Strip& strip, double span, const double* base, const double* last) {
        return strip.Set(
            [=](int i) { return PackAt(d + i) + span * TendencyTangent(base + i, last + i); });
      };
      const double* a = stage(strips[1], h / 2, at.x, d);
      const double* b = stage(strips[2], h / 2, at.a, a);
      const double* c = stage(strips[3], h, at.b, b);
      Finish(out.subspan(first, length), [=](int i) {
        return Stages{d, a, b, c}.Mean(i) + h / 6 * TendencyTangent(at.c + i, c + i);
      });
    });
  }

  void Adjoint(int64_t /*step*/, In x, In weights, Out out) const override {
    ForEachTile(x, [&](int64_t first, int length, const Stages at) {
      Strip strips[] = {Strip(length), Strip(length), Strip(length), Strip(length)};
      const double h = dt_;
      const double* w = strips[0].View(weights, first);
      // The adjoints of c, b and a, times 3, 3/2 and 3: a Runge-Kutta step through the stages in
      // reverse.
      const auto stage = [w](Strip& strip, double span, const double* base, const double* last) {
        return strip.Set(
            [=](int i) { return PackAt(w + i) + span * TendencyAdjoint(base + i, last + i); });
      };
      const double* c = stage(strips[1], h / 2, at.c, w);
      const double* b = stage(strips[2], h / 2, at.b, c);
      const double* a = stage(strips[3], h, at.a, b);
      Finish(out.subspan(first, length), [=](int i) {
        return Stages{w, a, b, c}.Mean(i) + h / 6 * TendencyAdjoint(at.x + i, a + i);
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
          return strip.Set(
              [=](int i) { return PackAt(x + i) + span * Tendency(last + i, forcing); });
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
    int i = 0;
    for (; i + kLanes <= length; i += kLanes) simd::Store(formula(i), &out[i]);
    if (i == length) return;
    const Pack rest = formula(i);
    std::memcpy(&out[i], &rest, (length - i) * sizeof(double));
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
