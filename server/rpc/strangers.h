// The health check and reflection, on a server with tokens. gRPC's own would receive and parse any
// stranger's messages, and reflection would give each of their calls a thread.
#pragma once

#include "server/access/tokens.h"

namespace grpc {
class ServerBuilder;
}

namespace nadir {

// Health's Check then answers without reading its request, and reflection needs a token.
void ReadNothingFromStrangers(grpc::ServerBuilder& builder, const Tokens& tokens);

}  // namespace nadir
