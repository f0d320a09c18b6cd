#include "server/rpc/serve.h"

int main(int argc, char** argv) { return nadir::ServerMain(argc, argv, nadir::CoreSolver()); }
