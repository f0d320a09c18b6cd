// Saving a model and its trace, and reporting on it.
#pragma once

#include <absl/status/status.h>

#include <span>
#include <string>

#include "client/cli/commands.h"
#include "client/cli/report.h"
#include "core/types/model.h"

namespace nadir::cli {

// Under any name, but /dev/null may take everything.
bool IsStandardOutput(const std::string& path);

// A name in the current folder that no file has: "lasso-3f2a9c1b.nadir".
std::string FreshModelName(const std::string& problem);

// Checks that the model's path, if any, --trace and --image can be written without replacing one of
// `inputs`, or each other. The file behind a job or a dataset on a server is unknown here, so in
// that case they may replace only an earlier model or trace.
absl::Status CheckOutputs(const Arguments& arguments, const std::optional<std::string>& model_path,
                          std::span<const std::string> inputs);

// Refuses a `path` that holds a file which is neither empty nor starts with `opening`. `kind` is
// what such a file would be: "a model".
absl::Status CheckReplacesOnly(const std::string& path, std::string_view opening,
                               std::string_view kind);

absl::Status SaveModel(const Model& model, const std::string& path);

// Saves the model as `report.model_path` if that is set, writes --trace and --image, and prints the
// report. People get their report even when a file cannot be written.
absl::Status Deliver(const Arguments& arguments, const Model& model, ReportOptions report);

// Passes `outcome` on. Under --json, a job that failed or has no model still gets its one object.
Outcome ReportFailure(const Arguments& arguments, const std::string& job,
                      const std::string& problem, Outcome outcome);

}  // namespace nadir::cli
