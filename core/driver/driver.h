// The one loop: it steps an algorithm, certifies its points, and decides when to stop.
#pragma once

#include <absl/functional/function_ref.h>

#include "core/algorithms/algorithm.h"
#include "core/driver/monitor.h"
#include "core/types/tolerance.h"

namespace nadir {

inline bool NamesAlgorithm(const Spec& spec) {
  return spec.solver.algorithm.value_or("auto") != "auto";
}
// The spec's algorithm, or `fastest` for "auto".
inline std::string AlgorithmOr(const Spec& spec, std::string_view fastest) {
  return NamesAlgorithm(spec) ? *spec.solver.algorithm : std::string(fastest);
}

// For each lambda: the spec's limit or epochs, else the default of its algorithm.
int64_t MaxIterations(const Spec& spec);

// From the mildest to the gravest.
enum class Ending {
  kConverged,
  kStalled,
  kOutOfIterations,
  kDiverged,
  kStopped,   // By the monitor.
  kNoOptimum  // The certificate says why.
};

// The best point that was certified.
struct Outcome {
  Point point;
  Certificate certificate;
  Ending ending = Ending::kStopped;
  int64_t iterations = 0;

  // Whether the certificate ends the run.
  bool IsSettled() const { return ending == Ending::kConverged || ending == Ending::kNoOptimum; }
};

using Certify = absl::FunctionRef<Certificate(const Point&)>;
// The gap is absent between checks.
using OnIteration = absl::FunctionRef<void(double objective, std::optional<double> gap)>;

// A set number of epochs wants its last point, as more rows may follow. It then does not matter
// whether these rows have an optimum.
enum class Wanted { kBest, kLast };

// `algorithm` has begun its goal. `certify` must not throw Interrupted.
Outcome Drive(Algorithm& algorithm, Certify certify, double tolerance, int64_t max_iterations,
              const Monitor& monitor, OnIteration on_iteration, Wanted wanted = Wanted::kBest);

// Sets the status that an ending earns, and a note if it needs one. It reads the model's spec and
// kind of certificate.
void Conclude(const Outcome& outcome, const Monitor& monitor, Model& model);

}  // namespace nadir
