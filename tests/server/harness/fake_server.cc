// nadir-server with the fake solver.
#include "server/rpc/serve.h"
#include "tests/server/harness/fake_solver.h"

int main(int argc, char** argv) { return nadir::ServerMain(argc, argv, nadir::FakeSolver()); }
