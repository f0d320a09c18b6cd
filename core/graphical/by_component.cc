#include "core/graphical/by_component.h"

#include <atomic>

#include "core/driver/best_point.h"
#include "core/graphical/certificate.h"
#include "core/linalg/parallel.h"

namespace nadir::graphical {
namespace {

constexpr const char* kCertificate = "certificate";
// A check of so few variables costs next to nothing.
constexpr Index kAlwaysChecked = 24;
// From this size on, a component can keep the threads busy by itself.
constexpr Index kLarge = 400;
// A model within this gap is not given up for a later one whose gap is unknown.
constexpr double kFairGap = 1e-2;

}  // namespace

struct ByComponent::Part {
  Component component;
  Graph start;
  Graph best;
  Outcome outcome;  // That of `best`, without a point.
  std::unique_ptr<Method> method;
  bool is_entered = false;
  bool is_open = true;
  bool has_news = false;  // The method has moved since the last check.
  // The start or the iterate may be far better than `best`, and awaits its Cholesky factor.
  std::atomic<bool> awaits_factor = false;

  void Offer(Graph x, const Certificate& certificate, double tolerance) {
    KeepBetter({}, certificate, tolerance, outcome);
    const Certificate& kept = outcome.certificate;
    if (kept.objective == certificate.objective && kept.gap == certificate.gap) best = std::move(x);
    if (outcome.IsSettled()) Close();
  }
  // With the loose gap that its determinant gives.
  void OfferDefinite(const Graph& x, double log_determinant, double tolerance) {
    if (awaits_factor.exchange(false)) Offer(x, Estimate(component, x, log_determinant), tolerance);
  }
  void Close() {
    is_open = awaits_factor = false;
    method.reset();
  }
};

std::string AlgorithmName(const Spec& spec) { return AlgorithmOr(spec, kBlockDescent); }

ByComponent::ByComponent(const Problem& problem, const Spec& spec, const Monitor& monitor)
    : problem_(problem), spec_(spec), monitor_(monitor) {}

ByComponent::~ByComponent() = default;

void ByComponent::StartFrom(Graph x, double lambda, int64_t steps) {
  start_ = std::move(x);
  start_lambda_ = lambda;
  steps_ = steps;
}

void ByComponent::Begin(std::span<const Goal> goals) {
  if (!start_) StartFrom(Best(), goal_.lambda, 0);
  goal_ = goals[0];
  has_optimum_.reset();
  parts_.clear();
  for (auto& [component, start] : Split(problem_, goal_.lambda, *start_, /*keeps_edges=*/false)) {
    Part& part = *parts_.emplace_back(new Part{std::move(component), std::move(start)});
    const Graph identity{std::vector<double>(part.component.size(), 1)};
    part.Offer(identity, Estimate(part.component, identity, 0), goal_.tolerance);
    part.awaits_factor = part.is_open && !part.start.edges.empty();
  }
  start_.reset();
}

// Large components take all threads in turn, and small ones take one each.
template <class Visit>
void ByComponent::ForEachOpenPart(const Visit& visit) const {
  std::vector<Part*> small;
  double work = 0;
  for (const auto& part : parts_) {
    if (!part->is_open) continue;
    const auto size = static_cast<double>(part->component.size());
    if (size < kLarge) {
      small.push_back(part.get());
      work += 64 * size * size;
    } else {
      visit(*part);
    }
  }
  std::atomic<size_t> next = 0;
  ForEachPart(std::clamp(static_cast<int>(small.size()), 1, PartsFor(work)), [&](int /*thread*/) {
    for (size_t k = next++; k < small.size(); k = next++) visit(*small[k]);
  });
}

void ByComponent::Enter(Part& part) const {
  std::optional<Inverse> inverse;
  const auto offer = [&](double found) { part.OfferDefinite(part.start, found, goal_.tolerance); };
  if (!part.start.edges.empty()) inverse = Invert(part.start, offer);
  if (part.is_open && !monitor_.StopReason()) {
    const MethodStart start{part.component, inverse ? part.start : part.best,
                            inverse ? &*inverse : nullptr, start_lambda_, goal_.tolerance};
    const std::string name = AlgorithmName(spec_);
    part.method = name == kBlockDescent ? MakeBlockDescent(start)
                                        : MakeToolboxMethod(start, name, spec_.method);
  }
  if (inverse && start_lambda_ == goal_.lambda) {
    part.Offer(part.start, Certify(part.component, part.start, *std::move(inverse)),
               goal_.tolerance);
  }
  part.is_entered = true;
  part.start = {};
}

// An iterate that is not positive definite is drawn towards its diagonal.
void ByComponent::Check(Part& part) const {
  Graph x = part.method->Iterate();
  const auto offer = [&](double found) { part.OfferDefinite(x, found, goal_.tolerance); };
  std::optional<Inverse> inverse = Invert(x, offer);
  for (const double share : {0.98, 0.9, 0.5}) {
    if (inverse) break;
    for (Edge& edge : x.edges) edge.value *= share;
    inverse = Invert(x, offer);
  }
  const Certificate found =
      inverse ? Certify(part.component, x, *std::move(inverse)) : Certificate();
  part.has_news = part.awaits_factor = false;
  if (std::isfinite(found.objective)) part.Offer(std::move(x), found, goal_.tolerance);
  if (part.is_open) part.method->Learn(found.gap);
}

bool ByComponent::HasOptimum() const {
  if (!has_optimum_) has_optimum_ = problem_.HasOptimum(goal_.lambda);
  return *has_optimum_;
}

StepResult ByComponent::Step() {
  if (!HasOptimum()) return {.objective = Total().objective, .stalled = true};
  const bool is_last = ++steps_ >= MaxIterations(spec_);
  std::atomic<bool> has_checked = false;
  ForEachOpenPart([&](Part& part) {
    if (!part.is_entered) Enter(part);
    if (!part.is_open) return void(has_checked = true);
    if (part.method == nullptr) throw Interrupted();
    part.has_news = true;
    part.awaits_factor = part.outcome.certificate.gap > kFairGap;
    const Method::Progress progress = part.method->Step();
    if (progress.worth_checking || progress.stalled || is_last || checks_every_step_ ||
        part.component.size() <= kAlwaysChecked) {
      Check(part);
      has_checked = true;
    }
    if (!part.is_open || !(progress.stalled || progress.diverged)) return;
    if (progress.diverged) part.outcome.ending = Ending::kDiverged;
    part.Close();
  });
  const bool is_over = std::ranges::none_of(parts_, [](const auto& part) { return part->is_open; });
  const auto has_diverged = [](const auto& part) {
    return part->outcome.ending == Ending::kDiverged;
  };
  if (is_over && std::ranges::any_of(parts_, has_diverged)) return {.objective = kInfinity};
  return {.objective = Total().objective, .worth_checking = has_checked, .stalled = is_over};
}

// A run that was stopped gets a moment for a last check. Only a Cholesky factor turns an iterate
// into a model, so that gets longer: in proportion to the work at stake, and less than a server
// waits for its worker.
void ByComponent::Conclude() const {
  constexpr double kMoment = 0.5;
  const double start = monitor_.Seconds();
  const auto awaits_factor = [](const auto& part) { return part->awaits_factor.load(); };
  const InterruptScope::Condition is_late = [&] {
    const double waited = monitor_.Seconds() - start;
    return waited > kMoment &&
           (waited > std::min(3 * start, 10.0) || std::ranges::none_of(parts_, awaits_factor));
  };
  const InterruptScope scope(monitor_.StopReason() ? &is_late : nullptr);
  try {
    if (!HasOptimum()) return;
    ForEachOpenPart([&](Part& part) {
      if (!part.is_entered) Enter(part);
      if (part.is_open && part.has_news) Check(part);
    });
  } catch (const Interrupted&) {
    for (const auto& part : parts_) part->Close();
  }
}

Point ByComponent::point() const {
  if (monitor_.StopReason() || !has_optimum_) Conclude();
  Certificate total = Total();
  if (!has_optimum_) total.gap = kInfinity;
  Point point{.parts = ToAnnex(Best())};
  point.parts.arrays[kCertificate] =
      Tensor::Of(std::vector{total.objective, total.gap, has_optimum_.value_or(true) ? 1.0 : 0.0});
  return point;
}

Certificate ByComponent::CertificateOf(const Point& point) {
  const Tensor& numbers = *point.parts.Find(kCertificate);
  if (numbers[2] == 0) return {.objective = numbers[0], .optimum = Optimum::kUnbounded};
  return {.objective = numbers[0], .gap = numbers[1]};
}

bool ByComponent::MayDiverge() const {
  return spec_.method.step || spec_.method.lipschitz || spec_.method.relaxation;
}

Graph ByComponent::Best() const {
  Graph whole{std::vector<double>(problem_.size(), 1)};
  for (const auto& part : parts_) part->component.AddTo(part->best, whole);
  return whole;
}

Certificate ByComponent::Total() const {
  Certificate total{0, 0};
  for (const auto& part : parts_)
    Accumulate(part->component, part->outcome.certificate, problem_.size(), total);
  return total;
}

}  // namespace nadir::graphical
