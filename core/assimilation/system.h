// What is being estimated: the variables, their background and their dynamics.
#pragma once

#include <memory>

#include "core/assimilation/models.h"
#include "core/types/spec.h"

namespace nadir::assimilation {

// The most variables times steps of one run.
inline constexpr int64_t kMaxRun = int64_t{1} << 30;

struct System {
  // `annex` is a dataset's or a model's. `custom` is a caller's
  // own model, or null, and must outlive the result.
  static absl::StatusOr<System> Of(const AssimilationOptions& options, const Annex& annex,
                                   const Dynamics* custom);

  Grid grid;
  std::vector<double> background;
  std::shared_ptr<const Dynamics> dynamics;
  int64_t step_work = 0;  // The variables, or the stored numbers of a step matrix.
};

absl::StatusOr<Grid> GridOf(const AssimilationOptions& options, const Annex& annex);

// Refuses `steps` that are past kMaxRun.
absl::Status CheckRun(Grid grid, int64_t steps);

}  // namespace nadir::assimilation
