// Any UploadAndSubmitJobRequest passes the server's checks or is refused. Its data is the inline
// one, else its chunk.
#include <algorithm>

#include "core/types/status.h"
#include "proto/dataset.h"
#include "proto/translate.h"
#include "proto/wire.h"
#include "server/jobs/requests.h"
#include "tests/fuzz/fuzz.h"

namespace nadir {
namespace {

absl::StatusOr<Dataset> FromChunk(const v1::DatasetChunk& chunk) {
  NADIR_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes, ArraySizes(chunk.schema()));
  Dataset owner;
  std::vector<std::string_view> arrays;
  std::string_view rest = chunk.data();
  for (const int64_t size : sizes) {
    if (size > std::ssize(rest)) return Invalid("chunk.data: is short");
    // An allocation for each array, so that a read past its end is caught.
    const auto copy = owner.Own(std::vector(rest.begin(), rest.begin() + size));
    arrays.emplace_back(copy.data(), copy.size());
    rest.remove_prefix(size);
  }
  Dataset dataset = Assemble(chunk.schema(), arrays);
  dataset.owners.insert(dataset.owners.end(), owner.owners.begin(), owner.owners.end());
  NADIR_RETURN_IF_ERROR(CheckStructure(dataset));
  return dataset;
}

absl::Status Check(const v1::UploadAndSubmitJobRequest& message) {
  const v1::SubmitJobRequest& request = message.submit();
  const Solver solver{.validate = Validate, .check_model = CheckModel};
  NADIR_RETURN_IF_ERROR(CheckMessage(message));
  NADIR_RETURN_IF_ERROR(CheckSubmission(request, solver, {}));
  NADIR_ASSIGN_OR_RETURN(const Dataset dataset, request.has_data() ? FromProto(request.data())
                                                                   : FromChunk(message.chunk()));
  // libFuzzer's limit on allocations then shows that nothing large slips past the estimate.
  NADIR_RETURN_IF_ERROR(SizeJob(FromProto(request.spec()), dataset, {}, 1, 128 << 20).status());
  return CheckAgainstData(request, dataset, solver);
}

}  // namespace

void Fuzz(std::string_view bytes) {
  v1::UploadAndSubmitJobRequest message;
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    Accepted(Check(message));
}

}  // namespace nadir
