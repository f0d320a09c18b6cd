// The job that a `solve` or `submit` command line asks for.
#pragma once

#include <absl/status/statusor.h>

#include <optional>

#include "client/cli/arguments.h"
#include "client/io/read.h"
#include "client/library/client.h"

namespace nadir::cli {

struct Request {
  Spec spec;
  std::optional<Model> warm_start;
  std::optional<Input> input;  // Absent for dataset:ID.
};

// The spec, checked as far as it can be without reading anything.
absl::StatusOr<Spec> CheckedSpec(const Arguments& arguments);

absl::StatusOr<Request> ReadRequest(const Arguments& arguments, Spec spec);

// Data bound for a server is first validated here, where its line numbers are known, and goes
// without its ignored columns. This can take seconds, and cannot be stopped.
absl::Status PrepareUpload(const Arguments& arguments, Request& request);

absl::StatusOr<Job> Submit(const Arguments& arguments, const Client& client, const Request& request,
                           const CallOptions& call = {});

}  // namespace nadir::cli
