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

absl::StatusOr<Model> FakeSolve(const Spec& spec, const Dataset& dataset, const SolveHooks& hooks) {
  NADIR_RETURN_IF_ERROR(FakeValidate(spec, dataset, nullptr));
  const std::string behaviour = spec.data.target.value_or("");
  if (behaviour == "crash") raise(SIGKILL);
  if (behaviour == "greedy") throw std::bad_alloc();
  if (behaviour == "deaf") absl::SleepFor(absl::InfiniteDuration());
  const bool waits = behaviour == "gated" || behaviour == "slow-to-end";
  const bool cancelled = waits && WaitAtGate(spec.data.weights.value_or(""), hooks);
  if (behaviour == "slow-to-end") absl::SleepFor(absl::Seconds(1.2));

  const int64_t features = behaviour == "wide" ? kWideFeatures : 2;
  const Model* warm = hooks.warm_start;
  return Model{.spec = spec,
               .summary = {.algorithm = "fake",
                           .status = cancelled ? SolveStatus::kCancelled : SolveStatus::kOptimal,
                           .objective = 0.25,
                           .notes = {Fingerprint(dataset), std::to_string(getpid()),
                                     fmt::format("{}", static_cast<const void*>(
                                                           ArraysOf(dataset)[0].data())),
                                     warm ? fmt::format("{} fit at {}", warm->path.size(),
                                                        warm->MainFit().lambda)
                                          : "cold"}},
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
