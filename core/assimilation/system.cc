#include "core/assimilation/system.h"

#include "core/types/assimilation.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir::assimilation {
namespace {

constexpr int64_t kMaxVariables = int64_t{1} << 26;

absl::StatusOr<std::shared_ptr<const Dynamics>> MakeDynamics(const AssimilationOptions& options,
                                                             const Annex& annex, Grid grid) {
  if (options.model == kLorenz96) return MakeLorenz96(grid.size(), *options.dt, *options.forcing);
  if (options.model == kAdvectionDiffusion) {
    return MakeAdvectionDiffusion(grid, *options.dt, options.velocity[0], options.velocity[1],
                                  *options.diffusion);
  }
  if (options.model != kLinearStep) {
    return OptionError("model",
                       "a custom model runs only in the program that defines it, through "
                       "core/assimilation/assimilate.h");
  }
  NADIR_ASSIGN_OR_RETURN(const Attachment matrix, FindAttachment(annex, "step_matrix"));
  if (matrix.rows == grid.size() && matrix.columns == grid.size()) return MakeLinearStep(matrix);
  return OptionError("step_matrix",
                     fmt::format("is {0} x {1}, and the background has {2} variables; give a "
                                 "matrix of {2} x {2}",
                                 matrix.rows, matrix.columns, grid.size()));
}

}  // namespace

absl::StatusOr<Grid> GridOf(const AssimilationOptions& options, const Annex& annex) {
  NADIR_ASSIGN_OR_RETURN(const Attachment background, FindAttachment(annex, "background"));
  const int64_t size = background.rows * background.columns;
  const bool is_vector = std::min(background.rows, background.columns) == 1;
  const auto misshapen = [&](std::string_view complaint) {
    return OptionError("background",
                       fmt::format("is {} x {}{}", background.rows, background.columns, complaint));
  };
  if (size > kMaxVariables)
    return misshapen(fmt::format("; it may hold {} numbers", kMaxVariables));
  if (!options.grid.empty()) {
    const Grid grid{static_cast<int64_t>(options.grid[0]), static_cast<int64_t>(options.grid[1])};
    if (grid.size() == size && (is_vector || grid.rows == background.rows)) return grid;
    return misshapen(fmt::format(", which does not fill --grid {},{}", grid.rows, grid.columns));
  }
  if (is_vector && options.model == kAdvectionDiffusion) {
    return misshapen("; save it with the grid's rows and columns, or add --grid ROWS,COLUMNS");
  }
  if (!is_vector && options.model == kLorenz96) {
    return misshapen("; for lorenz96, keep just one row or one column of values in it");
  }
  return is_vector ? Grid{1, size} : Grid{background.rows, background.columns};
}

absl::StatusOr<System> System::Of(const AssimilationOptions& options, const Annex& annex,
                                  const Dynamics* custom) {
  System system;
  NADIR_ASSIGN_OR_RETURN(system.grid, GridOf(options, annex));
  system.background = FindAttachment(annex, "background")->Dense();
  system.step_work = system.grid.size();
  if (const auto matrix = FindAttachment(annex, "step_matrix"); matrix.ok())
    system.step_work += matrix->numbers.size();
  if (custom == nullptr) {
    NADIR_ASSIGN_OR_RETURN(system.dynamics,
                           MakeDynamics(WithDefaults(options), annex, system.grid));
  } else if (custom->size() == system.grid.size()) {
    system.dynamics = {std::shared_ptr<void>(), custom};
  } else {
    return OptionError("background", fmt::format("has {} variables, and the model {}",
                                                 system.grid.size(), custom->size()));
  }
  return system;
}

absl::Status CheckRun(Grid grid, int64_t steps) {
  if (steps <= kMaxRun / grid.size()) return absl::OkStatus();
  return Invalid("{} steps are too many: with {} variables, the most is {}", steps, grid.size(),
                 kMaxRun / grid.size());
}

}  // namespace nadir::assimilation
