#include "server/embedded.h"

#include "server/local_server.h"

namespace nadir {

absl::StatusOr<std::unique_ptr<EmbeddedServer>> EmbeddedServer::Start() {
  return StartLocalServer(CoreSolver());
}

}  // namespace nadir
