#include "client/cli/request.h"

#include <utility>

#include "client/cli/exit_code.h"
#include "client/cli/ignored_columns.h"
#include "client/cli/inputs.h"
#include "client/cli/service.h"
#include "core/api/solve.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir::cli {
namespace {

absl::StatusOr<Job> SubmitData(const Arguments& arguments, const Client& client,
                               const Request& request, const SubmitOptions& options,
                               const CallOptions& call) {
  const Spec& spec = request.spec;
  if (!request.input) return client.Submit(spec, *DatasetId(*arguments.input), options, call);
  const Dataset& dataset = request.input->dataset;
  if (!arguments.server) return client.Submit(spec, dataset, options, call);
  NADIR_RETURN_IF_ERROR(Validate(spec, dataset, options.warm_start));
  NADIR_ASSIGN_OR_RETURN(const Dataset uploaded, WithoutIgnoredCells(spec, dataset));
  return client.Submit(spec, uploaded, options, call);
}

}  // namespace

absl::StatusOr<Spec> CheckedSpec(const Arguments& arguments) {
  Spec spec = arguments.spec;
  spec.problem = *arguments.problem;
  if (arguments.trace) spec.solver.full_trace = true;
  NADIR_RETURN_IF_ERROR(CheckSpec(spec));
  if (!std::in_range<int32_t>(arguments.priority.value_or(0))) {
    return Invalid("--priority: must be from {} to {}", INT32_MIN, INT32_MAX);
  }
  if (arguments.key == "") return Invalid("--key: the key is empty; give one, or leave --key out");
  if (DatasetId(*arguments.input) && arguments.y) {
    return Invalid("--y: {} is uploaded already; give --y to `nadir data put`", *arguments.input);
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
  }
  return request;
}

absl::StatusOr<Job> Submit(const Arguments& arguments, const Client& client, const Request& request,
                           const CallOptions& call) {
  ProgressLine line(arguments.quiet);
  const SubmitOptions options = {.key = arguments.key.value_or(""),
                                 .priority = static_cast<int32_t>(arguments.priority.value_or(0)),
                                 .warm_start = request.warm_start ? &*request.warm_start : nullptr,
                                 .dataset_name = DatasetLabel(*arguments.input),
                                 .on_upload = ShowUpload(arguments, line)};
  absl::StatusOr<Job> job = SubmitData(arguments, client, request, options, call);
  if (!job.ok()) return Blame(InputSource(arguments).Name(), job.status());
  return job;
}

}  // namespace nadir::cli
