# find_package(Nadir) gives Nadir::client, which talks to a server, and Nadir::core, the solvers.
include(CMakeFindDependencyMacro)
enable_language(C)  # gRPC's own configuration needs it.
find_dependency(Threads)
find_dependency(TBB CONFIG)
find_dependency(absl CONFIG)
find_dependency(Protobuf MODULE)
find_dependency(gRPC CONFIG)
find_dependency(OpenSSL)
find_dependency(ZLIB)
find_dependency(fmt CONFIG)
include(${CMAKE_CURRENT_LIST_DIR}/NadirTargets.cmake)
