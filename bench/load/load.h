// The load that the service's benchmarks put on a server. bench/service.py starts the servers.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "client/library/client.h"

namespace nadir::load {

using Arguments = std::vector<std::string>;
using Figures = std::map<std::string, double>;
using Scenario = Figures(const Arguments& arguments);

// Each is described by its row in main.cc.
Scenario Commits, TinyJobs, QueuedJobs, Latencies, Upload, Watchers, Batch, Survey;

// An error ends the program.
void Must(const absl::Status& status);
template <class T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

double SecondsOf(const std::function<void()>& work);
// Runs work(0) to work(count - 1) side by side.
void InThreads(int count, const std::function<void(int)>& work);

// Uploads 20 x 3 numbers with a lasso on them, and waits until it is solved.
Job SolveTinyJob(const Client& client);

}  // namespace nadir::load
