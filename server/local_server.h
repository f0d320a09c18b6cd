// The embedded server with a solver of the caller's choice.
#pragma once

#include "server/embedded.h"
#include "server/solver.h"

namespace nadir {

absl::StatusOr<std::unique_ptr<EmbeddedServer>> StartLocalServer(Solver solver);

}  // namespace nadir
