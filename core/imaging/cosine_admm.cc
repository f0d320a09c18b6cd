// Deblurring by over-relaxed ADMM on z = G u, with a penalty rho that grows. The multiplier is
// lambda p. With t = p + rho z / lambda, p is the projection of t on the unit ball, and an update
// is
//
//   (H'H + rho G'G) u = H'f + lambda G'(t - 2 p)          t += relaxation (p + rho G u / lambda -
//   t)
//
// For a symmetric kernel the cosine transform solves that system. For another, H u is split off
// too, with a small penalty nu and a state e, and nu H'H is replaced by nu M around a centre c:
//
//   (nu M + rho G'G) u = nu M c + H'(nu (f - H c) + e - 2 y) + lambda G'(t - 2 p),  y = e / (1 +
//   nu) e += relaxation (y + nu (H u - f) - e)                c += relaxation (u - c)
#include <limits>
#include <map>

#include "core/imaging/gradient.h"
#include "core/imaging/restoration.h"
#include "core/linalg/interrupt.h"

namespace nadir::imaging {
namespace {

template <class Real>
class CosineAdmm final : public Engine {
 public:
  CosineAdmm(const Restoration& problem, double lambda, const EngineStart& start)
      : Engine(start.age),
        problem_(problem),
        shape_(problem.shape()),
        count_(shape_.samples()),
        lambda_(lambda),
        start_{start.estimate.image, start.estimate.field} {}

  Reading Run(int updates) override {
    if (blur_ == nullptr) Prepare();
    SetPenalty();
    for (int k = 0; k < updates; ++k, ++age_) {
      CheckInterrupt();
      UpdateImage();
      UpdateField(kRelaxation, rho_ / lambda_);
      start_ = {};
    }
    blur_->Apply(image_.data(), work_.data());
    const double objective = SquaredDistance(work_.span(), problem_.observed().values) / 2 +
                             lambda_ * Variation(shape_, image_.span());
    // The gap is about what the second half of the updates has gained.
    auto halfway = objectives_.upper_bound(age_ / 2);
    if (halfway != objectives_.begin()) --halfway;
    const double gain = objectives_.empty() ? objective : std::abs(halfway->second - objective);
    objectives_[age_] = objective;
    return {objective, gain / objective};
  }

  Estimate estimate() const override {
    if (start_.image.size() > 0) return start_;
    const Planes<Real> field(2 * count_);
    ForEachSample(field.size(), [p = field.data(), t = state_.data(),
                                 r = reflected_.data()](int64_t i) { p[i] = (t[i] - r[i]) / 2; });
    return {Planes<Real>::CopyOf(image_.span()).AsImage(shape_), field.AsField(shape_)};
  }

 private:
  static constexpr Real kRelaxation = 1.85;

  double PenaltyNow() const {
    return problem_.Stiffness(lambda_) * std::min(0.6 * std::sqrt(age_ + 12.0), 100.0);
  }

  void Prepare() {
    blur_ = &problem_.blur<Real>();
    rho_ = PenaltyNow();
    image_ = Planes<Real>::CopyOf(start_.image.values);
    state_ = start_.field.size() > 0 ? Planes<Real>::CopyOf(start_.field.values)
                                     : Planes<Real>::Zeros(2 * count_);
    reflected_ = Planes<Real>::Zeros(2 * count_);
    AddGradient(shape_, image_.data(), rho_ / lambda_, state_.data());
    UpdateField(0, 0);
    work_ = Planes<Real>::CopyOf(problem_.observed().values);
    if (blur_->IsSymmetric()) return Carry(work_, blur_->response());

    nu_ = std::min(1.0, 0.4 * std::sqrt(problem_.Stiffness(lambda_)) / std::abs(problem_.gain()));
    Carry(image_, blur_->bound());
    observed_ = std::exchange(work_, Planes<Real>(count_));
    lag_ = Planes<Real>(count_);
    data_state_ = Planes<Real>(count_);
    blur_->Apply(image_.data(), work_.data());
    // A cold start knows no multiplier. At a solution, y is H u - f.
    const Real known = start_.field.size() > 0 ? 1 + nu_ : nu_;
    ForEachSample(count_, [known, nu = nu_, f = observed_.data(), blurred = work_.data(),
                           lag = lag_.data(), e = data_state_.data()](int64_t i) {
      lag[i] = nu * (f[i] - blurred[i]);
      e[i] = known * (blurred[i] - f[i]);
    });
  }

  // Sets the part of the right side that is kept as a spectrum: H'f, or nu M c.
  void Carry(const Planes<Real>& image, const Real* factors) {
    const int64_t size = blur_->transform().spectrum_size();
    carried_ = Planes<Real>(shape_.channels * size);
    for (int64_t channel = 0; channel < shape_.channels; ++channel) {
      Real* carried = carried_.data() + channel * size;
      const auto keep = [&](int64_t first, int64_t count, Real* coefficients) {
        for (int64_t i = 0; i < count; ++i)
          carried[first + i] = nu_ * factors[first + i] * coefficients[i];
      };
      blur_->transform().Filter(image.data() + shape_.Row(channel, 0), keep, nullptr);
    }
  }

  // Keeps p and z as they are.
  void SetPenalty() {
    const auto ratio = static_cast<Real>(PenaltyNow() / rho_);
    rho_ = PenaltyNow();
    ForEachSample(2 * count_, [ratio, t = state_.data(), r = reflected_.data()](int64_t i) {
      const Real change = (ratio - 1) * (t[i] + r[i]) / 2;
      t[i] += change;
      r[i] += change;
    });
  }

  void UpdateImage() {
    const bool is_split = !blur_->IsSymmetric();
    if (is_split) {
      ForEachSample(count_,
                    [to = work_.data(), lag = lag_.data(), e = data_state_.data(),
                     share = (nu_ - 1) / (nu_ + 1)](int64_t i) { to[i] = lag[i] + share * e[i]; });
      blur_->ApplyAdjoint(work_.data(), work_.data());
    }
    AddAdjoint(shape_, is_split ? work_.data() : nullptr, reflected_.data(), lambda_, work_.data());
    for (int64_t channel = 0; channel < shape_.channels; ++channel) Solve(channel, is_split);
    if (!is_split) return;
    blur_->Apply(image_.data(), work_.data());
    ForEachSample(count_,
                  [nu = nu_, f = observed_.data(), blurred = work_.data(), lag = lag_.data(),
                   e = data_state_.data(), fading = nu_ / (1 + nu_)](int64_t i) {
                    const Real pull = nu * (f[i] - blurred[i]);
                    e[i] -= kRelaxation * (fading * e[i] + pull);
                    lag[i] += kRelaxation * (pull - lag[i]);
                  });
  }

  void Solve(int64_t channel, bool moves_centre) {
    const auto divide = [&](int64_t first, int64_t count, Real* coefficients) {
      Real* carried = carried_.data() + channel * blur_->transform().spectrum_size() + first;
      const Real* bound = blur_->bound() + first;
      const Real* laplacian = blur_->laplacian() + first;
      const Real nu = nu_;
      const auto rho = static_cast<Real>(rho_);
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) {
        const Real diagonal = nu * bound[i] + rho * laplacian[i];
        coefficients[i] = diagonal > 0 ? (coefficients[i] + carried[i]) / diagonal : 0;
      }
      if (!moves_centre) return;
#pragma omp simd
      for (int64_t i = 0; i < count; ++i)
        carried[i] += kRelaxation * (nu * bound[i] * coefficients[i] - carried[i]);
    };
    const int64_t first = shape_.Row(channel, 0);
    blur_->transform().Filter(work_.data() + first, divide, image_.data() + first);
  }

  // t += relaxation (p + ascent G u - t), where t - p is (t + r) / 2. Then r = t - 2 p again.
  void UpdateField(Real relaxation, Real ascent) {
    ForEachStrip(shape_, [&](Range rows) {
      const Buffer<Real> buffer(shape_.width);
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        for (int64_t channel = 0; channel < shape_.channels; ++channel) {
          Real* t = state_.data() + shape_.Row(channel, y);
          const Real* r = reflected_.data() + shape_.Row(channel, y);
          VisitGradient<Real>(
              shape_, image_.data(), channel, y, [=, down = count_](int64_t x, Real dx, Real dy) {
                t[x] += relaxation * (ascent * dx - (t[x] + r[x]) / 2);
                t[down + x] += relaxation * (ascent * dy - (t[down + x] + r[down + x]) / 2);
              });
        }
        const Real* factors = buffer.data();
        ProjectionFactors(shape_, state_.data(), y, buffer.data());
        for (int64_t plane = 0; plane < 2 * shape_.channels; ++plane) {
          const Real* t = state_.data() + shape_.Row(plane, y);
          Real* r = reflected_.data() + shape_.Row(plane, y);
          for (int64_t x = 0; x < shape_.width; ++x) r[x] = t[x] * (1 - 2 * factors[x]);
        }
      }
    });
  }

  const Restoration& problem_;
  ImageShape shape_;
  int64_t count_;
  double lambda_;
  Estimate start_;  // Until the first update.
  Blur<Real>* blur_ = nullptr;
  double rho_ = 0;
  Real nu_ = 1;
  Planes<Real> image_;
  Planes<Real> state_;      // t.
  Planes<Real> reflected_;  // r = t - 2 p.
  Planes<Real> carried_;
  Planes<Real> work_;
  Planes<Real> observed_;    // Only for a kernel that is not symmetric, as are the next two.
  Planes<Real> lag_;         // nu (f - H c).
  Planes<Real> data_state_;  // e.
  std::map<int64_t, double> objectives_;  // By age.
};

}  // namespace

std::unique_ptr<Engine> MakeCosineAdmm(const Restoration& problem, double lambda,
                                       const EngineStart& start, Precision precision) {
  if (precision == Precision::kSingle)
    return std::make_unique<CosineAdmm<float>>(problem, lambda, start);
  return std::make_unique<CosineAdmm<double>>(problem, lambda, start);
}

}  // namespace nadir::imaging
