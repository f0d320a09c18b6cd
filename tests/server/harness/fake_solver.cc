#include "tests/server/harness/fake_solver.h"

#include <absl/time/clock.h>
#include <unistd.h>

#include <csignal>
#include <new>

#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "proto/dataset.h"
#include "server/jobs/fingerprint.h"

namespace nadir {
namespace {

absl::Status FakeValidate(const Spec& spec, const Dataset&, const Model*) {
  return spec.data.target == "refused" ? OptionError("target", "is refused") : absl::OkStatus();
}

// Returns whether it was cancelled.
bool WaitAtGate(const std::string& gate, const SolveHooks& hooks) {
  for (int64_t iteration = 1; access(gate.c_str(), F_OK) != 0; ++iteration) {
    hooks.on_progress({.stage = "gated", .iteration = iteration, .objective = hooks.cores()});
    if (hooks.cancelled()) return true;
    absl::SleepFor(absl::Milliseconds(1));
  }
  return false;
}

// Coefficient j is j + 1.
Fit RisingFit(double lambda, int64_t features) {
  Fit fit{.lambda = lambda, .intercept = {0.5}};
  for (int64_t feature = 0; feature < features; ++feature) {
    fit.indices.push_back(feature);
    fit.values.push_back(static_cast<double>(feature + 1));
  }
  return fit;
}

// A checkpoint is too large for the database, and has its number as its iterations.
void MakeCheckpoints(const Spec& spec, const SolveHooks& hooks, bool deaf) {
  constexpr int64_t kFeatures = 5000;
  int64_t count = hooks.resume ? hooks.resume->summary.iterations : 0;
  while (access(spec.data.weights.value_or("").c_str(), F_OK) != 0) {
    if (hooks.wants_checkpoint()) {
      hooks.on_checkpoint({.spec = spec,
                           .summary = {.status = SolveStatus::kLimit, .iterations = ++count},
                           .encoding = {.kind = InputKind::kDense, .features = kFeatures},
                           .path = {RisingFit(1, kFeatures)}});
    }
    hooks.on_progress({.stage = "gated", .gap = count});
    if (!deaf && hooks.cancelled()) return;
    absl::SleepFor(absl::Milliseconds(1));
  }
}

absl::StatusOr<Model> FakeSolve(const Spec& spec, const Dataset& dataset, const SolveHooks& hooks) {
  NADIR_RETURN_IF_ERROR(FakeValidate(spec, dataset, nullptr));
  const std::string behaviour = spec.data.target.value_or("");
  if (behaviour == "crash") raise(SIGKILL);
  if (behaviour == "greedy") throw std::bad_alloc();
  if (behaviour == "deaf") absl::SleepFor(absl::InfiniteDuration());
  if (behaviour.starts_with("resumable")) MakeCheckpoints(spec, hooks, behaviour != "resumable");
  const bool waits = behaviour == "gated" || behaviour == "slow-to-end";
  const bool cancelled = waits && WaitAtGate(spec.data.weights.value_or(""), hooks);
  if (behaviour == "slow-to-end") absl::SleepFor(absl::Seconds(1.2));

  const int64_t features = behaviour == "wide" ? kWideFeatures : 2;
  const Model* warm = hooks.warm_start;
  return Model{
      .spec = spec,
      .summary =
          {.algorithm = "fake",
           .status = cancelled ? SolveStatus::kCancelled : SolveStatus::kOptimal,
           .objective = 0.25,
           .notes = {Fingerprint(dataset), std::to_string(getpid()),
                     fmt::format("{}", static_cast<const void*>(ArraysOf(dataset)[0].data())),
                     warm ? fmt::format("{} fit at {}", warm->path.size(), warm->MainFit().lambda)
                          : "cold",
                     std::to_string(hooks.resume ? hooks.resume->summary.iterations : 0)}},
      .encoding = {.kind = InputKind::kDense, .features = features},
      .path = {RisingFit(3, features), RisingFit(2, features), RisingFit(1, features)},
      .chosen = 1};
}

}  // namespace

Solver FakeSolver() { return {FakeValidate, FakeSolve, CheckModel, Predict}; }

Spec FakeSpec(const std::string& behaviour, const std::string& gate) {
  return {.problem = "lasso", .data = {.target = behaviour, .weights = gate}};
}

}  // namespace nadir
