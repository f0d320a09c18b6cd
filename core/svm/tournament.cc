#include "core/svm/tournament.h"

#include <algorithm>
#include <atomic>

#include "core/kernel/kernel_svm.h"
#include "core/linalg/parallel.h"
#include "core/svm/sketch.h"
#include "core/tuning/cross_validation.h"
#include "core/types/catalogue.h"

namespace nadir::svm {
namespace {

bool HasBegun(const Outcome& outcome) {
  return outcome.ending != Ending::kStopped || outcome.iterations > 0 || !IsEmpty(outcome.point);
}

// A kernel solver uses threads well by itself, so it is not worth leaving any idle at the end.
int SideBySide(Index duels, bool has_kernel) {
  const Index threads = PartsFor(kInfinity);
  if (has_kernel && duels < 2 * threads) return 1;
  return static_cast<int>(std::min(threads, duels));
}

// A later C starts from the last, and costs about half as much.
Outlook OutlookOf(const Training& training, std::span<const Goal> goals) {
  const Duels& duels = training.duels;
  const auto rows = static_cast<double>(training.rows.size());
  Outlook outlook{
      .rows = duels.is_pairwise() ? Indices() : training.rows,
      .problems = static_cast<double>(duels.size() * (std::ssize(goals) + 1)) / 2,
      .problem_rows = duels.is_pairwise() ? 2 * rows / static_cast<double>(duels.classes()) : rows,
      .example = training.Pose(duels[0]),
      .lambda = goals[0].lambda};
  for (const Indices& own : training.rows_by_class)
    outlook.rows.insert(outlook.rows.end(), own.begin(), own.end());
  return outlook;
}

}  // namespace

Ending Standings::Gravest() const {
  return std::ranges::max_element(outcomes, {}, &Outcome::ending)->ending;
}

bool Standings::AllBegun() const { return std::ranges::all_of(outcomes, HasBegun); }

Tournament::Tournament(const Spec& spec, const Training& training, SvmSettings settings,
                       const Monitor& monitor)
    : spec_(spec),
      training_(training),
      settings_(settings),
      monitor_(monitor),
      matches_(training.duels.size()) {
  settings_.side_by_side = SideBySide(training.duels.size(), HasKernel(spec));
  StartFrom({}, {});
}

void Tournament::StartFrom(std::vector<Point> points, std::vector<SolverState> states) {
  starts_ = std::move(points);
  start_states_ = std::move(states);
  starts_.resize(matches_.size());
  start_states_.resize(matches_.size());
}

void Tournament::Resume(std::vector<Outcome> outcomes, std::vector<SolverState> states) {
  Reset(1);
  standings_.outcomes = std::move(outcomes);
  states.resize(matches_.size());
  for (size_t d = 0; d < states.size(); ++d) {
    if (!HasBegun(standings_.outcomes[d])) continue;
    starts_[d] = standings_.outcomes[d].point;
    start_states_[d] = standings_.states[d] = std::move(states[d]);
  }
  is_resumed_ = true;
}

// The points that were reached become the starts.
void Tournament::Reset(double lambda) {
  for (size_t d = 0; d < standings_.outcomes.size(); ++d) {
    starts_[d] = std::move(standings_.outcomes[d].point);
    start_states_[d].clear();
  }
  const size_t duels = matches_.size();
  standings_ = {std::vector<Outcome>(duels), std::vector<SolverState>(duels),
                std::vector<Vector>(duels)};
  for (size_t d = 0; d < duels; ++d)
    standings_.outcomes[d].certificate = EmptyCertificate(training_, training_.duels[d], lambda);
}

// The first model decides what "auto" stands for.
void Tournament::Prepare(Index first, std::span<const Goal> goals) {
  if (HasKernel(spec_)) {
    const InterruptScope scope(monitor_.should_stop());
    const Outlook outlook = OutlookOf(training_, goals);
    prepared_ = PrepareKernelRows(training_.features, settings_, &outlook);
  } else {
    prepared_ = PrepareRows(training_.features, settings_);
  }
  algorithm_ = spec_.solver.algorithm.value_or("auto");
  if (algorithm_ != "auto") return;
  matches_[0].problem = prepared_->Pose(training_.Pose(training_.duels[0]));
  algorithm_ = matches_[0].problem->Fastest(goals.back().lambda);
  if (first != 0) matches_[0] = {};
}

const Standings& Tournament::Play(std::span<const Goal> goals, const Audience* audience) {
  if (!std::exchange(is_resumed_, false)) Reset(goals[0].lambda);
  Indices open;
  latest_.clear();
  sums_.setZero();
  for (Index d = 0; d < std::ssize(matches_); ++d) {
    const Certificate& known = standings_.outcomes[d].certificate;
    sums_ += latest_.emplace_back(known.objective, known.objective * (1 - known.gap));
    if (standings_.outcomes[d].ending == Ending::kStopped) open.push_back(d);
  }
  if (open.empty()) return standings_;
  const bool is_first = !prepared_;
  if (is_first) Prepare(open[0], goals);
  std::atomic<size_t> taken = 0;
  ForEachPart(settings_.side_by_side, [&](int part) {
    while (part < monitor_.ClaimCores() && !monitor_.StopReason()) {
      const size_t next = taken++;
      if (next >= open.size()) break;
      PlayOne(open[next], goals, audience);
    }
  });
  if (is_first && audience != nullptr && !HasKernel(spec_)) KeepStarts(goals[0].lambda);
  return standings_;
}

void Tournament::PlayOne(Index duel, std::span<const Goal> goals, const Audience* audience) {
  Match& match = matches_[duel];
  if (!match.problem) match.problem = prepared_->Pose(training_.Pose(training_.duels[duel]));
  if (!match.algorithm) {
    match.algorithm = match.problem->MakeAlgorithm(
        algorithm_, {.point = std::move(starts_[duel]),
                     .state = std::move(start_states_[duel]),
                     .method = spec_.method,
                     .seed = static_cast<uint64_t>(spec_.solver.seed.value_or(0))});
  }
  Algorithm& algorithm = *match.algorithm;
  try {
    // A kernel solver begins by scoring its start, which can take long.
    const InterruptScope scope(HasKernel(spec_) ? monitor_.should_stop() : nullptr);
    algorithm.Begin(goals);
  } catch (const Interrupted&) {
    // The standings keep what a checkpoint had.
    match.algorithm.reset();
    return;
  }
  const auto certify = [&](const Point& point) {
    return match.problem->Certify(point, goals[0].lambda);
  };
  const int64_t before = standings_.outcomes[duel].iterations;
  int64_t iterations = before;
  const std::function<double()> measure_gap = [&] { return certify(algorithm.point()).gap; };
  const auto follow = [&](double objective, std::optional<double> gap) {
    ++iterations;
    if (audience == nullptr) return;
    std::unique_lock lock(mutex_);
    Record(duel, objective, gap, audience->journal, measure_gap);
    if (!monitor_.WantsCheckpoint()) return;
    Outcome& now =
        standings_.outcomes[duel] = {.point = algorithm.point(), .iterations = iterations};
    now.certificate = certify(now.point);
    standings_.states[duel] = algorithm.state();
    audience->checkpoint(standings_);
  };
  Outcome outcome = Drive(algorithm, certify, goals[0].tolerance, MaxIterations(spec_) - before,
                          monitor_, follow, spec_.method.epochs ? Wanted::kLast : Wanted::kBest);
  outcome.iterations += before;
  const bool may_be_slow = HasKernel(spec_) && outcome.ending == Ending::kStopped;
  Vector scores;
  if (audience != nullptr && !may_be_slow) scores = match.problem->Scores(outcome.point);
  SolverState state = audience != nullptr && goals.size() == 1 ? algorithm.state() : SolverState();
  if (matches_.size() > 1) {
    match.algorithm.reset();
    match.problem.reset();
  }
  const std::scoped_lock lock(mutex_);
  standings_.outcomes[duel] = std::move(outcome);
  standings_.states[duel] = std::move(state);
  standings_.scores[duel] = std::move(scores);
}

// A stop must not lose the warm starts of the models that it came before.
void Tournament::KeepStarts(double lambda) {
  for (Index d = 0; d < std::ssize(matches_); ++d) {
    Outcome& outcome = standings_.outcomes[d];
    if (HasBegun(outcome) || IsEmpty(starts_[d])) continue;
    outcome.point = std::move(starts_[d]);
    outcome.certificate =
        prepared_->Pose(training_.Pose(training_.duels[d]))->Certify(outcome.point, lambda);
    standings_.states[d] = std::move(start_states_[d]);
  }
}

Index Tournament::SketchEmptyModels(double lambda) {
  constexpr double kSeconds = 0.4;
  const SolverOptions options{.time_limit = kSeconds, .threads = monitor_.ClaimCores()};
  const SolveHooks hooks;
  const Monitor moment(options, hooks);
  std::atomic<Index> taken = 0;
  std::atomic<Index> sketched = 0;
  ForEachPart(settings_.side_by_side, [&](int /*part*/) {
    for (Index d = taken++; d < std::ssize(matches_) && !moment.StopReason(); d = taken++) {
      Outcome& outcome = standings_.outcomes[d];
      if (!WasLeftEmpty(outcome)) continue;
      Outcome sketch =
          Sketch(*prepared_, training_.Pose(training_.duels[d]), HasKernel(spec_), lambda, moment);
      if (!(sketch.certificate.objective < outcome.certificate.objective)) continue;
      sketch.iterations = outcome.iterations;
      outcome = std::move(sketch);
      standings_.scores[d] = Vector();
      ++sketched;
    }
  });
  return sketched;
}

void Tournament::Record(Index duel, double objective, std::optional<double> gap, Journal& journal,
                        const std::function<double()>& measure_gap) {
  if (matches_.size() == 1) return journal.Record(objective, gap, measure_gap);
  const Eigen::Array2d now(objective, gap ? objective * (1 - *gap) : latest_[duel][1]);
  if (now.allFinite()) sums_ += now - std::exchange(latest_[duel], now);
  if (gap) gap = sums_[0] > 0 ? std::max(1 - sums_[1] / sums_[0], 0.0) : 1;
  journal.Record(sums_[0], gap);
}

std::vector<double> CostsOf(const Spec& spec) {
  return spec.svm.hard_margin ? std::vector{kInfinity} : RisingCosts(spec);
}

std::vector<Goal> GoalsOf(const Spec& spec) {
  std::vector<Goal> goals;
  for (const double c : CostsOf(spec)) goals.push_back({1 / c, Tolerance(spec)});
  return goals;
}

}  // namespace nadir::svm
