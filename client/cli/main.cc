// The `nadir` command.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/help.h"
#include "client/cli/parser.h"
#include "core/types/status.h"
#include "server/allocator.h"

namespace nadir::cli {

Outcome Succeed(std::string_view text) {
  NADIR_RETURN_IF_ERROR(Print(text));
  return ExitCode::kSuccess;
}

namespace {

Outcome Run(int argc, const char* const* argv) {
  Arguments arguments;
  const Command root = CommandTable(arguments);
  NADIR_ASSIGN_OR_RETURN(const Invocation invocation, Parse(root, argc, argv));
  const Command& command = *invocation.command;
  if (invocation.wants_version) return Succeed("nadir " NADIR_VERSION "\n");
  if (invocation.wants_help) {
    const bool poses_problem =
        command.run == RunSolve || command.run == RunSubmit || command.run == RunCompare;
    const ProblemInfo* problem = FindProblem(arguments.problem.value_or(""));
    return Succeed(Help(command, invocation.path, poses_problem ? problem : nullptr));
  }
  if (command.run == nullptr) {
    std::fputs(Help(command, invocation.path, nullptr).c_str(), stderr);
    return ExitCode::kBadInput;
  }
  if (const char* server = std::getenv("NADIR_SERVER"); server != nullptr && !arguments.server) {
    arguments.server = server;
  }
  if (arguments.server == "") arguments.server.reset();
  return command.run(arguments);
}

Outcome RunCatching(int argc, const char* const* argv) {
  try {
    return Run(argc, argv);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

}  // namespace
}  // namespace nadir::cli

int main(int argc, char** argv) {
  namespace cli = nadir::cli;
  nadir::KeepFreedMemory();
  std::signal(SIGPIPE, SIG_DFL);  // `| head` ends the command quietly, whatever it inherited.
  std::signal(SIGXFSZ, SIG_IGN);  // A file past its size limit fails as on a full disk.
  const cli::Outcome outcome = cli::RunCatching(argc, argv);
  if (outcome.ok()) return static_cast<int>(*outcome);
  cli::Tell("nadir: " + cli::Explain(outcome.status()));
  return static_cast<int>(cli::ExitCodeOf(outcome.status()));
}
