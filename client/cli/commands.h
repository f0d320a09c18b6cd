// The commands, and the one table that names them, their parameters and their help.
#pragma once

#include <absl/status/statusor.h>

#include <string_view>
#include <vector>

#include "client/cli/arguments.h"
#include "client/cli/exit_code.h"
#include "client/cli/parameter.h"

namespace nadir::cli {

// An error has not been shown yet; main shows it, and derives the exit code from it.
using Outcome = absl::StatusOr<ExitCode>;

Outcome RunSolve(const Arguments& arguments);
Outcome RunCompare(const Arguments& arguments);
Outcome RunSubmit(const Arguments& arguments);
Outcome RunWatch(const Arguments& arguments);
Outcome RunWait(const Arguments& arguments);
Outcome RunCancel(const Arguments& arguments);
Outcome RunDelete(const Arguments& arguments);
Outcome RunResult(const Arguments& arguments);
Outcome RunJobs(const Arguments& arguments);
Outcome RunDataPut(const Arguments& arguments);
Outcome RunDataList(const Arguments& arguments);
Outcome RunDataDelete(const Arguments& arguments);
Outcome RunPredict(const Arguments& arguments);
Outcome RunTransform(const Arguments& arguments);
Outcome RunShow(const Arguments& arguments);
Outcome RunPlot(const Arguments& arguments);
Outcome RunExport(const Arguments& arguments);
Outcome RunVerify(const Arguments& arguments);
Outcome RunInspect(const Arguments& arguments);
Outcome RunProblems(const Arguments& arguments);

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view details;
  std::vector<std::string_view> examples;
  Outcome (*run)(const Arguments&) = nullptr;  // Null for one that only groups `subcommands`.
  std::vector<Parameter> parameters;
  std::vector<Command> subcommands;
};

// `nadir` itself. Its parameters' slots point into `arguments`.
Command CommandTable(Arguments& arguments);

// Prints a command's last words, and succeeds unless that fails.
Outcome Succeed(std::string_view text);

}  // namespace nadir::cli
