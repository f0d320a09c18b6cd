#include "core/completion/held_out.h"

#include <algorithm>
#include <array>
#include <random>

#include "core/completion/factors.h"
#include "core/completion/instance.h"
#include "core/completion/offsets.h"
#include "core/completion/spreads.h"
#include "core/driver/driver.h"
#include "core/tuning/cross_validation.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// The entries that are kept, and `count` others that are drawn evenly.
std::array<KnownEntries, 2> Split(const KnownEntries& entries, Index count, uint64_t seed) {
  std::array<KnownEntries, 2> parts;
  for (const int part : {0, 1}) {
    const Index size = part == 0 ? entries.size() - count : count;
    parts[part] = {entries.rows, entries.columns, {0}, {}, Vector(size)};
    parts[part].indices.reserve(size);
  }
  std::mt19937_64 random(seed);
  for (Index i = 0; i < entries.rows; ++i) {
    for (int64_t k = entries.starts[i]; k < entries.starts[i + 1]; ++k) {
      const bool is_held = random() % (entries.size() - k) < count - parts[1].indices.size();
      KnownEntries& part = parts[is_held ? 1 : 0];
      part.values[std::ssize(part.indices)] = entries.values[k];
      part.indices.push_back(entries.indices[k]);
    }
    for (KnownEntries& part : parts) part.starts.push_back(std::ssize(part.indices));
  }
  return parts;
}

constexpr int64_t kDefaultCandidates = 40;

// Below the noise's own singular values the rank soars, and the time with it, for little gain.
Index AffordableRank(Index entries) { return std::clamp<Index>(250'000'000 / entries, 64, 400); }

// The held-out errors so far, and whether smaller lambdas still promise anything.
class Curve {
 public:
  // `explained` is the share by which the training error has fallen from that of X = 0.
  void Add(double lambda, double error, Index rank, double explained) {
    constexpr double kLeastGain = 1e-3;
    constexpr double kLeastExplained = 0.02;  // Until then, one odd row may be all that is fitted.
    const double least = errors_.empty() ? kInfinity : errors_[best_];
    if (error < least) best_ = errors_.size();
    if (error < (1 - kLeastGain) * least || explained < kLeastExplained) {
      setbacks_ = 0;
    } else {
      setbacks_ += error > (1 + 2 * kLeastGain) * least ? 2 : 1;
    }
    lambdas_.push_back(lambda);
    errors_.push_back(error);
    ranks_.push_back(static_cast<double>(rank));
  }

  bool IsLastBest() const { return best_ + 1 == errors_.size(); }
  bool HasTurned() const { return setbacks_ >= 2; }

  void StoreIn(Annex& annex) const {
    annex.arrays["held_out_lambda"] = Tensor::Of(lambdas_);
    annex.arrays["held_out_rmse"] = Tensor::Of(errors_);
    annex.arrays["held_out_rank"] = Tensor::Of(ranks_);
  }

 private:
  std::vector<double> lambdas_;
  std::vector<double> errors_;
  std::vector<double> ranks_;
  size_t best_ = 0;
  int setbacks_ = 0;
};

// Solves one lambda after another, from the last one's solution.
class RoughPath {
 public:
  RoughPath(const Spec& spec, const KnownEntries& entries, const PenalizedSettings& settings)
      : spec_(spec),
        problem_(spec, entries, {}, settings),
        goal_{0, settings.tolerance},
        solution_(ZeroSolution(entries.rows, entries.columns)) {}

  double LargestLambda() const { return problem_->LargestLambda(); }
  const LowRankSolution& solution() const { return solution_; }
  // The norm of its residuals.
  double misfit() const { return misfit_; }

  // False if the monitor stops it.
  bool Reach(double lambda, const Monitor& monitor, const Progress& progress) {
    if (algorithm_ == nullptr || !KeepsFactors(spec_)) {
      algorithm_ =
          problem_->MakeAlgorithm(problem_.algorithm(), lambda,
                                  {.point = problem_->PointOf(solution_),
                                   .method = spec_.method,
                                   .seed = static_cast<uint64_t>(spec_.solver.seed.value_or(0))});
    }
    goal_.lambda = lambda;
    algorithm_->Begin({&goal_, 1});
    const auto certify = [&](const Point& point) {
      if (monitor.StopReason()) return Certificate();
      return problem_->Certify(problem_->SolutionOf(point, lambda), lambda);
    };
    const Outcome outcome =
        Drive(*algorithm_, certify, goal_.tolerance, MaxIterations(spec_), monitor,
              [&](double, std::optional<double>) { monitor.Report(progress); });
    if (monitor.StopReason()) return false;
    solution_ = problem_->SolutionOf(outcome.point, lambda);
    misfit_ =
        std::sqrt(2 * std::max(outcome.certificate.objective - lambda * solution_.s.sum(), 0.0));
    return true;
  }

 private:
  const Spec& spec_;
  Posed problem_;
  Goal goal_;
  std::unique_ptr<Algorithm> algorithm_;
  LowRankSolution solution_;
  double misfit_ = 0;
};

}  // namespace

int64_t CountCandidates(const Spec& spec) { return CountLambdas(spec, kDefaultCandidates); }

Choice ChooseLambda(const KnownEntries& entries, const Monitor& monitor, Model& model) {
  const Spec& spec = model.spec;
  const auto size = static_cast<double>(entries.size());
  const Index count = std::clamp<Index>(std::llround(spec.matrix.holdout.value_or(0.1) * size), 1,
                                        entries.size() - 1);
  auto [kept, held] = Split(entries, count, spec.solver.seed.value_or(0));
  Offsets offsets = FitOffsets(kept, spec);
  // In the final fit's units, where no column can be constant merely for what was held out.
  if (spec.svm.standardize) offsets.scales = ColumnSpreads(entries).Scales();
  offsets.SubtractFrom(kept);
  offsets.SubtractFrom(held);

  const bool is_own_path = spec.linear.lambda.empty();
  const bool has_budget = is_own_path && !spec.matrix.rank && KeepsFactors(spec);
  // A gap falls with the first power of the error, so a rough one ranks the lambdas well enough.
  PenalizedSettings settings{.tolerance = spec.matrix.rank ? 1e-3 : 1e-2,
                             .most_rank = MostRank(spec, entries.rows, entries.columns),
                             .is_rough = true};
  if (has_budget) settings.most_rank = std::min(settings.most_rank, AffordableRank(entries.size()));
  RoughPath path(spec, kept, settings);
  // The noise's singular values grow as the root of the number of entries, and lambda with them.
  const double to_kept = std::sqrt(static_cast<double>(kept.size()) / size);
  double largest = is_own_path ? path.LargestLambda() / to_kept : 0;
  if (largest == 0) largest = std::max(entries.values.norm(), 1.0);  // The offsets fit exactly.
  const std::vector<double> lambdas = LambdaPath(spec, largest, kDefaultCandidates, 1e-4);

  Choice choice{lambdas.front(), path.solution()};
  Curve curve;
  for (size_t k = 0; k < lambdas.size() && !(is_own_path && curve.HasTurned()); ++k) {
    const Progress progress{
        .stage = fmt::format("held-out lambda {}", k + 1),
        .fraction = 0.8 * static_cast<double>(k) / static_cast<double>(lambdas.size())};
    if (!path.Reach(to_kept * lambdas[k], monitor, progress)) {
      model.summary.notes.emplace_back("The search for lambda was cut short.");
      break;
    }
    const LowRankSolution& last = path.solution();
    if (has_budget && last.s.size() >= settings.most_rank) {
      if (!curve.IsLastBest()) break;
      model.summary.notes.push_back(fmt::format(
          "The search ended before lambda {:.4g}, where the rank passes {}. To try further, give "
          "--rank K, or --lambda V,V,... with --holdout.",
          lambdas[k], settings.most_rank));
      break;
    }
    const Vector errors = Residuals(held, last);
    curve.Add(lambdas[k], RootMeanSquare(errors), last.s.size(),
              1 - path.misfit() / kept.values.norm());
    curve.StoreIn(model.annex);
    if (!curve.IsLastBest()) continue;
    choice = {lambdas[k], last};
    model.scores = ErrorScores("held-out", held.values, errors, !spec.matrix.no_center);
    if (k > 0 && k + 1 == lambdas.size()) {
      model.summary.notes.emplace_back(
          "The smallest lambda that was tried did best, so a smaller one may do better.");
    }
  }
  model.annex.arrays["held_out_count"] = Tensor::Of(std::vector{static_cast<double>(count)});
  return choice;
}

}  // namespace nadir
