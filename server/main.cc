#include "server/allocator.h"
#include "server/rpc/serve.h"

int main(int argc, char** argv) {
  nadir::KeepFreedMemory();
  return nadir::ServerMain(argc, argv, nadir::CoreSolver());
}
