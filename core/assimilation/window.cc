#include "core/assimilation/window.h"

#include <tuple>

#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::assimilation {
namespace {

// With a noisy model, every variable is an unknown at every step.
constexpr Index kMaxUnknowns = Index{1} << 26;

// The order is total, so that shuffling the rows changes no bit of the result.
absl::Status Arrange(Readings& readings) {
  std::vector<Reading>& rows = readings.rows;
  if (const auto dropped = std::erase_if(rows, [](const Reading& row) { return row.step < 0; })) {
    readings.notes.push_back(fmt::format("Dropped {} with a missing cell.",
                                         Counted(static_cast<int64_t>(dropped), "row")));
  }
  if (rows.empty()) return Invalid("every row has a missing cell, so there is no observation");
  const auto precedes = [](const Reading& a, const Reading& b) {
    return std::tie(a.step, a.index, a.value, a.weight) <
           std::tie(b.step, b.index, b.value, b.weight);
  };
  if (!std::is_sorted(rows.begin(), rows.end(), precedes))
    std::sort(rows.begin(), rows.end(), precedes);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Window> Window::Of(const Spec& spec, const Dataset& dataset, const Annex& annex,
                                  const Dynamics* custom) {
  const AssimilationOptions& options = spec.assimilation;
  Window window{.model_sigma = options.model_sigma.value_or(0)};
  NADIR_ASSIGN_OR_RETURN(window.system, System::Of(options, annex, custom));
  NADIR_ASSIGN_OR_RETURN(window.covariance, Covariance::Of(options, annex, window.system.grid));
  NADIR_ASSIGN_OR_RETURN(window.readings,
                         ReadReadings(spec, dataset, window.variables(), Needed::kValuesAndSigmas));
  NADIR_RETURN_IF_ERROR(Arrange(window.readings));
  window.starts.resize(window.readings.rows.back().step + 2);
  for (const Reading& row : window.readings.rows) ++window.starts[row.step + 1];
  std::partial_sum(window.starts.begin(), window.starts.end(), window.starts.begin());

  NADIR_RETURN_IF_ERROR(CheckRun(window.system.grid, window.steps()));
  if (window.IsWeak() && window.steps() * window.variables() > kMaxUnknowns) {
    return OptionError("model_sigma",
                       fmt::format("makes an unknown of each of {} variables at each of {} steps, "
                                   "and there may be {}; solve shorter windows in turn",
                                   window.variables(), window.steps(), kMaxUnknowns));
  }
  return window;
}

}  // namespace nadir::assimilation
