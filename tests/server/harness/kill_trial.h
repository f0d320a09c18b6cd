// Clients solve lassos with known answers while servers and workers are killed at random. The test
// fails if a job is lost, made twice, finished twice or answered wrongly.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tests/server/harness/server_process.h"

namespace nadir {

struct KillTrial {
  // Each server's program and flags, but for --listen. They share one store, which starts empty.
  std::vector<std::vector<std::string>> servers;
  std::filesystem::path log;  // A new file, for all of them.
  int jobs = 1000;
  int clients = 16;
  int kills = 50;
  unsigned seed = 1;
  // Further faults, each done once while jobs run, and given one of the servers.
  std::vector<std::function<void(ServerProcess&)>> faults;
};

// Prints what the kills hit.
void RunKillTrial(const KillTrial& trial);

}  // namespace nadir
