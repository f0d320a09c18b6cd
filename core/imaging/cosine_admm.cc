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
#include <map>

#include "core/imaging/field_step.h"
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
    for (int k = 0; k < updates; ++k, ++age_) {
      CheckInterrupt();
      Update();
      start_ = {};
    }
    blur_->Apply(image_.data(), work_.data());
    const double variation = Variation(shape_, image_.span());
    const double objective =
        SquaredDistance(work_.span(), problem_.observed().values) / 2 + lambda_ * variation;
    // Under a small lambda or a wide blur, u can be far rougher than f lets one expect.
    const double slope = variation / static_cast<double>(shape_.pixels());
    stiffness_ = std::min(problem_.Stiffness(lambda_), lambda_ / (16 * slope));
    const double gap = objectives_.empty() ? objective : LikelyGap(objective);
    objectives_[age_] = objective;
    return {objective, gap / objective};
  }

  Estimate estimate() const override {
    if (start_.image.size() > 0) return start_;
    const auto field = Planes<Real>::CopyOf(state_.span());
    Project(shape_, field.data());
    return {Planes<Real>::CopyOf(image_.span()).AsImage(shape_), field.AsField(shape_)};
  }

 private:
  static constexpr Real kRelaxation = 1.85;

  // The gap is about half of what the second half of the updates has gained. The error falls about
  // as the square of the age.
  double LikelyGap(double objective) const {
    auto halfway = objectives_.upper_bound(age_ / 2);
    if (halfway != objectives_.begin()) --halfway;
    const double ratio = static_cast<double>(age_) / static_cast<double>(halfway->first);
    return std::abs(halfway->second - objective) * 1.5 / (ratio * ratio - 1);
  }

  void Prepare() {
    blur_ = &problem_.blur<Real>();
    image_ = Planes<Real>::CopyOf(start_.image.values);
    state_ = start_.field.size() > 0 ? Planes<Real>::CopyOf(start_.field.values)
                                     : Planes<Real>::Zeros(2 * count_);
    work_ = Planes<Real>::CopyOf(problem_.observed().values);
    if (blur_->IsSymmetric()) return Carry(work_);

    nu_ = std::min(1.0, 0.7 * std::sqrt(problem_.Stiffness(lambda_)) / std::abs(problem_.gain()));
    Carry(image_);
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
  void Carry(const Planes<Real>& image) {
    const int64_t size = blur_->transform().spectrum_size();
    carried_ = Planes<Real>(shape_.channels * size);
    for (int64_t channel = 0; channel < shape_.channels; ++channel) {
      Real* carried = carried_.data() + channel * size;
      const auto keep = [&](int64_t first, int64_t /*count*/, Real* coefficients) {
        blur_->VisitBand(first, [&](int64_t i, Real root, Real /*laplacian*/) {
          carried[first + i] = (blur_->IsSymmetric() ? root : nu_ * root * root) * coefficients[i];
        });
      };
      blur_->transform().Filter(image.data() + shape_.Row(channel, 0), keep, nullptr);
    }
  }

  void Update() {
    const bool is_split = !blur_->IsSymmetric();
    if (is_split) {
      ForEachSample(count_,
                    [to = work_.data(), lag = lag_.data(), e = data_state_.data(),
                     share = (nu_ - 1) / (nu_ + 1)](int64_t i) { to[i] = lag[i] + share * e[i]; });
      blur_->ApplyAdjoint(work_.data(), work_.data());
    }
    // A change of rho keeps p and z as they are. At the start, t is p and z is G u.
    const double last_rho =
        std::exchange(rho_, stiffness_ * std::min(0.72 * std::sqrt(age_ + 5.0), 40.0));
    const FieldStep step = last_rho > 0 ? FieldStep{(1 - kRelaxation) * rho_ / last_rho,
                                                    kRelaxation * rho_ / lambda_, lambda_}
                                        : FieldStep{0, rho_ / lambda_, lambda_};
    TakeFieldStep(shape_, step, is_split ? work_.data() : nullptr, state_.data(), image_.data());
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
    const auto divide = [&](int64_t first, int64_t /*count*/, Real* coefficients) {
      Real* carried = carried_.data() + channel * blur_->transform().spectrum_size() + first;
      const Real nu = nu_;
      const auto rho = static_cast<Real>(rho_);
      blur_->VisitBand(first, [=](int64_t i, Real root, Real laplacian) {
        const Real diagonal = nu * root * root + rho * laplacian;
        coefficients[i] = diagonal > 0 ? (coefficients[i] + carried[i]) / diagonal : 0;
      });
      if (!moves_centre) return;
      blur_->VisitBand(first, [=](int64_t i, Real root, Real /*laplacian*/) {
        carried[i] += kRelaxation * (nu * root * root * coefficients[i] - carried[i]);
      });
    };
    Real* plane = image_.data() + shape_.Row(channel, 0);
    blur_->transform().Filter(plane, divide, plane);
  }

  const Restoration& problem_;
  ImageShape shape_;
  int64_t count_;
  double lambda_;
  Estimate start_;  // Until the first update.
  Blur<Real>* blur_ = nullptr;
  double stiffness_ = problem_.Stiffness(lambda_);
  double rho_ = 0;
  Real nu_ = 1;
  Planes<Real> image_;
  Planes<Real> state_;  // t.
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
