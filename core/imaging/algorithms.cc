#include "core/imaging/algorithms.h"

#include <array>

namespace nadir::imaging {
namespace {

constexpr std::array<std::pair<const char*, Tensor Estimate::*>, 3> kEstimateParts = {
    {{"image", &Estimate::image},
     {"dual_field", &Estimate::field},
     {"dual_residual", &Estimate::residual}}};

// Runs an engine for as many updates as the tolerance seems to need, certifies its image once that
// seems good enough, and moves to double precision when single can do no more.
class Paced final : public Algorithm {
 public:
  Paced(const Restoration& problem, double lambda, const EngineStart& start)
      : problem_(problem),
        lambda_(lambda),
        precision_(problem.FirstPrecision(lambda)),
        engine_(MakeEngine(problem, lambda, start, precision_)) {}

  void Begin(std::span<const Goal> goals) override { tolerance_ = goals[0].tolerance; }

  StepResult Step() override {
    point_.reset();
    if (precision_ == Precision::kSingle && IsSingleSpent()) {
      precision_ = Precision::kDouble;
      engine_ = MakeEngine(problem_, lambda_, {engine_->estimate(), engine_->age()}, precision_);
    }
    reading_ = engine_->Run(UpdatesWanted());
    StepResult result{.objective = reading_.objective};
    if (ExpectedGap() > std::max(tolerance_, kLeastGap) || engine_->age() < next_check_)
      return result;
    result.certificate = CertificateOf(problem_, point(), lambda_);
    const double gap = result.certificate->gap;
    result.stalled = precision_ == Precision::kDouble && gap <= kLeastGap;
    if (reading_.gap > 0) correction_ = gap / reading_.gap;
    next_check_ = engine_->age() + engine_->age() / 8;
    return result;
  }

  Point point() const override {
    if (!point_) point_ = Completed(problem_, lambda_, engine_->estimate(), engine_->age());
    return *point_;
  }
  SolverState state() const override {
    return {{"updates", {static_cast<double>(engine_->age())}}};
  }

 private:
  static constexpr double kLeastGap = 1e-13;

  double ExpectedGap() const { return correction_ * reading_.gap; }

  // The gap falls about as the age to the power -2.5.
  int UpdatesWanted() const {
    if (ExpectedGap() > 100 * tolerance_ || engine_->age() < next_check_)
      return Engine::kMostUpdates;
    const double growth = std::pow(ExpectedGap() / tolerance_, 0.4);
    const double wanted = static_cast<double>(engine_->age()) * (growth - 1) + 2;
    return static_cast<int>(std::clamp<double>(wanted, 4, Engine::kMostUpdates));
  }

  // Rounding u to single precision adds about this much to the variation, or to the misfit.
  bool IsSingleSpent() const {
    constexpr double kUnit = std::numeric_limits<float>::epsilon();
    constexpr int64_t kPatience = 4000;
    const double error = kUnit * problem_.magnitude();
    const double added = static_cast<double>(problem_.shape().samples()) * error *
                         (lambda_ / std::abs(problem_.gain()) + error);
    return reading_.gap <= 16 * kUnit + 2 * added / reading_.objective ||
           engine_->age() > kPatience;
  }

  const Restoration& problem_;
  double lambda_;
  double tolerance_ = 0;
  Precision precision_;
  std::unique_ptr<Engine> engine_;
  Reading reading_{kInfinity, kInfinity};
  double correction_ = 1;  // The proven gap over the engine's reading, at the last check.
  int64_t next_check_ = 0;
  mutable std::optional<Point> point_;
};

class Settled final : public Algorithm {
 public:
  Settled(Point point, Certificate certificate)
      : point_(std::move(point)), certificate_(std::move(certificate)) {}

  void Begin(std::span<const Goal> /*goals*/) override {}
  StepResult Step() override {
    return {.objective = certificate_.objective, .stalled = true, .certificate = certificate_};
  }
  Point point() const override { return point_; }

 private:
  Point point_;
  Certificate certificate_;
};

}  // namespace

Annex AsAnnex(const Estimate& estimate) {
  Annex annex;
  for (const auto& [name, part] : kEstimateParts) {
    if ((estimate.*part).size() > 0) annex.arrays[name] = estimate.*part;
  }
  return annex;
}

Estimate EstimateIn(const Annex& annex) {
  Estimate estimate;
  for (const auto& [name, part] : kEstimateParts) {
    if (const Tensor* found = annex.Find(name)) estimate.*part = *found;
  }
  return estimate;
}

Point Completed(const Restoration& problem, double lambda, Estimate estimate, int64_t updates) {
  const ImageShape& shape = problem.shape();
  if (!estimate.image.owner)
    estimate.image = Planes<double>::CopyOf(estimate.image.values).AsImage(shape);
  if (estimate.field.size() == 0)
    estimate.field = Planes<float>::Zeros(2 * shape.samples()).AsField(shape);
  if (problem.deblurs()) {
    const auto rounds = static_cast<int>(std::min<int64_t>(5 + updates / 30, 60));
    estimate = RepairDual(problem, lambda, estimate, rounds);
  }
  return {.parts = AsAnnex(estimate)};
}

Certificate CertificateOf(const Restoration& problem, const Point& point, double lambda) {
  const Bounds bounds = problem.Certify(EstimateIn(point.parts), lambda);
  return {.objective = bounds.objective, .gap = bounds.gap};
}

std::unique_ptr<Engine> MakeEngine(const Restoration& problem, double lambda,
                                   const EngineStart& start, Precision precision) {
  if (problem.deblurs()) return MakeCosineAdmm(problem, lambda, start, precision);
  return MakeSweep(problem.shape(), problem.observed().values, lambda, start, precision);
}

std::unique_ptr<Algorithm> MakeSpecialized(const Restoration& problem, double lambda,
                                           const EngineStart& start) {
  return std::make_unique<Paced>(problem, lambda, start);
}

std::unique_ptr<Algorithm> MakeSettled(Point point, const Certificate& certificate) {
  return std::make_unique<Settled>(std::move(point), certificate);
}

}  // namespace nadir::imaging
