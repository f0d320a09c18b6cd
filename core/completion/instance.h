// A problem of the low-rank family with its data read, and the formulation that a spec asks for.
#pragma once

#include <absl/status/statusor.h>

#include "core/completion/given_matrix.h"
#include "core/completion/penalized.h"
#include "core/linear/instance.h"
#include "core/nuclear/formulation.h"

namespace nadir {

inline bool IsCompletion(const Spec& spec) { return spec.problem == "complete"; }
inline bool IsBounded(const Spec& spec) {
  return spec.recovery.epsilon || spec.matrix.epsilon_column;
}
inline bool ChoosesLambda(const Spec& spec) {
  return IsCompletion(spec) && !IsBounded(spec) &&
         (spec.linear.lambda.empty() || spec.matrix.holdout);
}
// Whether its solver never forms the matrix.
bool KeepsFactors(const Spec& spec);

// Whether `auto` may turn from that solver to ADMM, on a matrix of this many cells.
bool MayHandOver(const Spec& spec, double cells);

// matrix.rank, else a default that keeps the factors of a large matrix within about 2 GB.
Index MostRank(const Spec& spec, Index rows, Index columns);

// The spec's lambdas, falling; 0 under bounds.
std::vector<double> LambdasOf(const Spec& spec);

// A formulation, and what it keeps views of.
class Posed {
 public:
  // Of `complete`. It keeps a view of the entries.
  Posed(const Spec& spec, const KnownEntries& entries, const Vector& tolerances,
        const PenalizedSettings& settings);
  // Of `low-rank`. It keeps a view of the instance.
  Posed(const Spec& spec, const Instance& map, double tolerance);

  const Formulation* operator->() const { return main_.get(); }
  const Formulation& operator*() const { return *main_; }
  const std::string& algorithm() const { return algorithm_; }
  // Unless it is 0, ADMM takes over from that algorithm after so many steps.
  Index trial_steps() const { return trial_steps_; }

 private:
  void NameAlgorithm(const Spec& spec);

  std::unique_ptr<Vector> tolerances_;
  std::unique_ptr<Composite> form_;
  std::unique_ptr<Formulation> certifier_;
  std::unique_ptr<Formulation> main_;
  std::string algorithm_;
  Index trial_steps_ = 0;
};

struct LowRankInstance {
  Spec spec;  // With its roles.
  Index rows = 0;
  Index columns = 0;
  std::vector<std::string> notes;

  GivenMatrix given;  // Of `complete`.
  Prepared map;       // Of `low-rank`.

  // Refuses all that is wrong with the data.
  static absl::StatusOr<LowRankInstance> Read(const Spec& spec, const Dataset& dataset);
  // Once the offsets are out of `given`.
  Posed Pose(double tolerance) const;
  // Refuses a model of another problem, shape or ids. `what` is "the warm start".
  absl::Status CheckSameMatrix(const Model& model, std::string_view what) const;
};

}  // namespace nadir
