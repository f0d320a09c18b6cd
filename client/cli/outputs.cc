#include "client/cli/outputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>

#include "client/cli/console.h"
#include "client/cli/image_output.h"
#include "client/cli/inputs.h"
#include "client/cli/json.h"
#include "client/io/atomic_file.h"
#include "client/io/csv_writer.h"
#include "client/io/image_file.h"
#include "core/types/status.h"
#include "proto/model_file.h"

namespace nadir::cli {
namespace {

namespace fs = std::filesystem;

bool AreOneFile(const std::string& first, const std::string& second) {
  std::error_code error;
  const auto resolved = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path, error), error);
  };
  return resolved(first) == resolved(second) && !fs::is_other(first, error);
}

absl::Status WriteTrace(const Model& model, const std::string& path) {
  NADIR_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
  CsvWriter csv(file.stream());
  csv.AddText("iteration").AddText("seconds").AddText("objective").AddText("gap").EndRow();
  for (const TracePoint& point : model.trace) {
    csv.AddInteger(point.iteration).AddNumber(point.seconds).AddNumber(point.objective);
    (point.gap ? csv.AddNumber(*point.gap) : csv.AddText("")).EndRow();
  }
  return file.Commit();
}

absl::Status CheckImagePath(const Arguments& arguments,
                            const std::optional<std::string>& model_path,
                            std::span<const std::string> inputs) {
  const std::string& path = *arguments.image;
  NADIR_RETURN_IF_ERROR(CheckRestoresImage(arguments, arguments.problem.value_or("")));
  NADIR_RETURN_IF_ERROR(CheckImageFormat(path));
  if (IsStandardOutput(path)) {
    return Invalid("--image: standard output carries the report; name another file");
  }
  for (const auto& other : {model_path, arguments.trace}) {
    if (other && AreOneFile(*other, path))
      return Invalid("--image: {} is also where the model or the trace goes; name another", path);
  }
  return CheckOutputPath(path, inputs);
}

}  // namespace

bool IsStandardOutput(const std::string& path) {
  if (path == "-" || path == "/dev/stdout") return true;
  struct stat named {};
  struct stat output {};
  return path != "/dev/null" && stat(path.c_str(), &named) == 0 &&
         fstat(STDOUT_FILENO, &output) == 0 && named.st_dev == output.st_dev &&
         named.st_ino == output.st_ino;
}

std::string FreshModelName(const std::string& problem) {
  std::random_device random;
  std::error_code error;
  std::string name;
  do {
    name = fmt::format("{}-{:08x}.nadir", problem, random());
  } while (fs::exists(name, error));
  return name;
}

absl::Status CheckOutputs(const Arguments& arguments, const std::optional<std::string>& model_path,
                          std::span<const std::string> inputs) {
  const bool source_is_unknown = arguments.job || DatasetId(arguments.input.value_or(""));
  if (model_path) {
    if (IsStandardOutput(*model_path)) {
      return Invalid("-o: standard output carries the report; name a file for the model");
    }
    NADIR_RETURN_IF_ERROR(CheckOutputPath(*model_path, inputs));
    if (source_is_unknown)
      NADIR_RETURN_IF_ERROR(CheckReplacesOnly(*model_path, kModelMagic, "a model"));
  }
  if (arguments.image) NADIR_RETURN_IF_ERROR(CheckImagePath(arguments, model_path, inputs));
  if (!arguments.trace) return absl::OkStatus();
  if (arguments.json && IsStandardOutput(*arguments.trace)) {
    return Invalid("--trace: standard output carries the JSON object; name a file");
  }
  if (model_path && AreOneFile(*model_path, *arguments.trace)) {
    return Invalid("--trace: {} is also where the model goes; name another file", *arguments.trace);
  }
  NADIR_RETURN_IF_ERROR(CheckOutputPath(*arguments.trace, inputs));
  if (!source_is_unknown || IsStandardOutput(*arguments.trace)) return absl::OkStatus();
  return CheckReplacesOnly(*arguments.trace, "iteration,seconds,", "a trace");
}

absl::Status CheckReplacesOnly(const std::string& path, std::string_view opening,
                               std::string_view kind) {
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::is_empty(path, error)) return absl::OkStatus();
  std::string found(opening.size(), '\0');
  std::ifstream(path, std::ios::binary).read(found.data(), std::ssize(found));
  if (found == opening) return absl::OkStatus();
  return Invalid("{}: is not {}, and may be your data; choose another path, or remove it first",
                 path, kind);
}

absl::Status SaveModel(const Model& model, const std::string& path) {
  NADIR_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
  NADIR_RETURN_IF_ERROR(WriteModel(model, [&](std::string_view bytes) {
    file.Write(bytes);
    return absl::OkStatus();
  }));
  return file.Commit();
}

absl::Status Deliver(const Arguments& arguments, const Model& model, ReportOptions report) {
  report.all = arguments.all;
  absl::Status written =
      report.model_path ? SaveModel(model, *report.model_path) : absl::OkStatus();
  if (!written.ok()) report.model_path.reset();
  std::signal(SIGPIPE, SIG_DFL);  // The model is safe, so a closed pipe may end the command.
  if (arguments.trace) written.Update(WriteTrace(model, *arguments.trace));
  if (arguments.image && written.ok()) NADIR_RETURN_IF_ERROR(CheckImageSuits(arguments, model));
  std::optional<Model> noted;
  if (arguments.image && written.ok()) written = SaveImage(arguments, noted.emplace(model));
  const Model& shown = noted ? *noted : model;
  // The paths were checked beforehand, so whatever went wrong since is the disk's doing.
  if (!written.ok()) written = absl::UnavailableError(written.message());
  if (arguments.json) return written.ok() ? Print(ReportJson(shown, report)) : written;
  written.Update(Print(TextReport(shown, report)));
  return written;
}

Outcome ReportFailure(const Arguments& arguments, const std::string& job,
                      const std::string& problem, Outcome outcome) {
  if (arguments.json && !outcome.ok() && ExitCodeOf(outcome.status()) != ExitCode::kBadInput) {
    Print(FailureJson(job, problem, outcome.status())).IgnoreError();
  }
  return outcome;
}

}  // namespace nadir::cli
