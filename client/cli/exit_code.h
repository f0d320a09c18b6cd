// How the command ends: its exit code, and an error in the command line's own terms.
#pragma once

#include <absl/status/status.h>

#include <string>

#include "core/types/model.h"

namespace nadir::cli {

enum class ExitCode {
  kSuccess = 0,
  kFailure = 1,
  kBadInput = 2,
  kStoppedEarly = 3,
  kNoOptimum = 4,
  kInterrupted = 130,  // As a shell reports Ctrl-C.
};

ExitCode ExitCodeOf(SolveStatus status);
ExitCode ExitCodeOf(const absl::Status& error);

// The error's message, with a leading field such as "spec.linear.tau" turned into its flag.
std::string Explain(const absl::Status& error);

// Puts `source` before a complaint about data. Anything else passes unchanged.
absl::Status Blame(const std::string& source, const absl::Status& status);

}  // namespace nadir::cli
