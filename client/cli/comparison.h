// Several algorithms on one problem: what to run, what came of it, and how to show that.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "client/cli/arguments.h"
#include "client/cli/exit_code.h"
#include "core/types/catalogue.h"
#include "core/types/model.h"
#include "plot/chart.h"

namespace nadir::cli {

// Where a solve left one lambda of its path.
struct Milestone {
  double lambda = 0;
  int64_t iteration = 0;  // Counted over the whole path.
};

// One algorithm's turn.
struct Trial {
  Spec spec;
  std::optional<Summary> summary;  // Absent if it gave no model,
  absl::Status error;              // and then this says why, unless its turn never came.
  std::vector<TracePoint> trace;
  std::vector<Milestone> path;

  const std::string& algorithm() const { return *spec.solver.algorithm; }
  // The summary's status, else "refused", "failed", "cancelled" or "skipped".
  std::string_view Status() const;
  ExitCode Code() const;
};

struct Comparison {
  Spec spec;  // What the trials share: no algorithm, and none of an algorithm's settings.
  std::vector<Trial> trials;
  std::string problem_in_words;
  std::optional<std::string> automatic;  // The algorithm that `auto` takes for this input.
  std::vector<std::string> notes;

  double Tolerance() const { return nadir::Tolerance(spec); }
  bool IsPath() const;
};

// The trials that the command line asks for, checked as far as they can be without the data. Each
// has those of the given settings that its algorithm takes.
absl::StatusOr<Comparison> PlanComparison(const Arguments& arguments);

// First those that reached the tolerance, by time; then by how far they came; then the rest.
void SortBestFirst(std::vector<Trial>& trials);

std::string ComparisonReport(const Comparison& comparison);
// Without a heading. Some trial has a summary.
plot::Figure ComparisonFigure(const Comparison& comparison);

}  // namespace nadir::cli
