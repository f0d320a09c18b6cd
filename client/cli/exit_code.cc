#include "client/cli/exit_code.h"

#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir::cli {
namespace {

std::string_view LeadingField(std::string_view message) {
  return message.substr(0, message.find(':'));
}

// The flag behind a field of a request; empty if `field` is none.
std::string FlagOf(std::string_view field) {
  if (field == "spec.problem") return "PROBLEM";
  if (field == "warm_start") return "--warm-start";
  if (field == "tls_roots") return "--tls-ca";
  if (field == "key" || field == "lambda") return fmt::format("--{}", field);
  for (const OptionInfo& option : Options()) {
    if (option.Field() == field) return option.Flag();
  }
  return "";
}

}  // namespace

ExitCode ExitCodeOf(SolveStatus status) {
  switch (status) {
    case SolveStatus::kOptimal:
    case SolveStatus::kStationary:
    case SolveStatus::kFinished:
      return ExitCode::kSuccess;
    case SolveStatus::kLimit:
    case SolveStatus::kCancelled:
      return ExitCode::kStoppedEarly;
    case SolveStatus::kInfeasible:
    case SolveStatus::kUnbounded:
      return ExitCode::kNoOptimum;
    case SolveStatus::kFailed:
      break;
  }
  return ExitCode::kFailure;
}

ExitCode ExitCodeOf(const absl::Status& error) {
  switch (error.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kUnauthenticated:
      return ExitCode::kBadInput;
    case absl::StatusCode::kCancelled:
      return ExitCode::kStoppedEarly;
    default:
      return ExitCode::kFailure;
  }
}

std::string Explain(const absl::Status& error) {
  std::string message(error.message());
  if (absl::IsUnauthenticated(error)) {
    return message + "; put yours in NADIR_TOKEN, or in a file for --token-file";
  }
  const std::string_view field = LeadingField(message);
  const std::string flag = FlagOf(field);
  return flag.empty() ? message : flag + message.substr(field.size());
}

absl::Status Blame(const std::string& source, const absl::Status& status) {
  if (!absl::IsInvalidArgument(status)) return status;
  const std::string message(status.message());
  const std::string_view field = LeadingField(message);
  if (!FlagOf(field).empty() && !field.starts_with("spec.data.")) return status;
  return Invalid("{}: {}", source, Explain(status));
}

}  // namespace nadir::cli
