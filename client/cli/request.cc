#include "client/cli/request.h"

#include <utility>

#include "client/cli/attachments.h"
#include "client/cli/exit_code.h"
#include "client/cli/ignored_columns.h"
#include "client/cli/inputs.h"
#include "client/cli/service.h"
#include "core/api/solve.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir::cli {
namespace {

// The first flag given that says how to read INPUT. Those that --test shares are for that file.
std::optional<std::string> ReadingFlag(const Arguments& arguments) {
  if (const auto files = AttachedFiles(arguments.spec); !files.empty()) {
    return files.front().option->Flag();
  }
  if (arguments.y) return "--y";
  if (arguments.test) return std::nullopt;
  if (arguments.format) return "--format";
  if (arguments.header) return "--header";
  if (arguments.no_header) return "--no-header";
  if (arguments.decimal) return "--decimal";
  return std::nullopt;
}

const Model* WarmStart(const Request& request) {
  return request.warm_start ? &*request.warm_start : nullptr;
}

}  // namespace

absl::StatusOr<Spec> CheckedSpec(const Arguments& arguments) {
  Spec spec = arguments.spec;
  spec.problem = *arguments.problem;
  if (arguments.trace) spec.solver.full_trace = true;
  KeepBaseNames(spec);
  NADIR_RETURN_IF_ERROR(CheckSpec(spec));
  if (!std::in_range<int32_t>(arguments.priority.value_or(0))) {
    return Invalid("--priority: must be from {} to {}", INT32_MIN, INT32_MAX);
  }
  if (arguments.key == "") return Invalid("--key: the key is empty; give one, or leave --key out");
  if (const auto flag = ReadingFlag(arguments); flag && DatasetId(*arguments.input)) {
    return Invalid("{0}: {1} is uploaded already; give {0} to `nadir data put`", *flag,
                   *arguments.input);
  }
  return spec;
}

absl::StatusOr<Request> ReadRequest(const Arguments& arguments, Spec spec) {
  Request request{.spec = std::move(spec)};
  if (arguments.warm_start) {
    NADIR_ASSIGN_OR_RETURN(request.warm_start, LoadModel(*arguments.warm_start));
  }
  if (!DatasetId(*arguments.input)) {
    NADIR_ASSIGN_OR_RETURN(request.input,
                           Read(arguments, InputSource(arguments), request.spec.data));
    NADIR_RETURN_IF_ERROR(ReadAttachments(arguments.spec, *request.input));
  }
  return request;
}

absl::Status PrepareUpload(const Arguments& arguments, Request& request) {
  if (!arguments.server || !request.input) return absl::OkStatus();
  Dataset& dataset = request.input->dataset;
  NADIR_RETURN_IF_ERROR(
      Blame(InputSource(arguments).Name(), Validate(request.spec, dataset, WarmStart(request))));
  NADIR_ASSIGN_OR_RETURN(dataset, WithoutIgnoredCells(request.spec, dataset));
  return absl::OkStatus();
}

absl::StatusOr<Job> Submit(const Arguments& arguments, const Client& client, const Request& request,
                           const CallOptions& call) {
  ProgressLine line(arguments.quiet);
  const SubmitOptions options = {.key = arguments.key.value_or(""),
                                 .priority = static_cast<int32_t>(arguments.priority.value_or(0)),
                                 .warm_start = WarmStart(request),
                                 .dataset_name = DatasetLabel(*arguments.input),
                                 .on_upload = ShowUpload(arguments, line)};
  absl::StatusOr<Job> job =
      request.input ? client.Submit(request.spec, request.input->dataset, options, call)
                    : client.Submit(request.spec, *DatasetId(*arguments.input), options, call);
  if (!job.ok()) return Blame(InputSource(arguments).Name(), job.status());
  return job;
}

}  // namespace nadir::cli
