// The service inside the caller's process: no port, no files, and one worker on a thread.
#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "client/library/client.h"

namespace nadir {

// Its client shares a submitted Dataset rather than copying it, so memory that the dataset does not
// own must outlive the job. The data is checked by the solve and not at submission: data that does
// not suit the request gives a failed job whose Job::error is INVALID_ARGUMENT.
class EmbeddedServer {
 public:
  static absl::StatusOr<std::unique_ptr<EmbeddedServer>> Start();
  // Cancels a running job and waits for it.
  virtual ~EmbeddedServer() = default;

  // Valid, like its copies, while the server lives.
  virtual const Client& client() const = 0;
};

}  // namespace nadir
