// The whole of one 4D-Var problem.
#pragma once

#include "core/assimilation/covariance.h"
#include "core/assimilation/readings.h"
#include "core/assimilation/system.h"

namespace nadir::assimilation {

struct Window {
  // The background and the other attachments are in `annex`.
  static absl::StatusOr<Window> Of(const Spec& spec, const Dataset& dataset, const Annex& annex,
                                   const Dynamics* custom);

  System system;
  Covariance covariance;
  Readings readings;          // By rising step and index, and none that was dropped.
  std::vector<Index> starts;  // Those of step k are from starts[k] to starts[k + 1].
  double model_sigma = 0;     // 0 for an exact model.

  const Dynamics& dynamics() const { return *system.dynamics; }
  Index variables() const { return system.grid.size(); }
  Index steps() const { return std::ssize(starts) - 2; }
  Index run_work() const { return system.step_work * steps(); }
  bool IsWeak() const { return model_sigma > 0; }
};

}  // namespace nadir::assimilation
