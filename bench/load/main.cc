// service-load SCENARIO ARGUMENT...: runs one scenario, and prints a line "NAME VALUE" a figure.
#include <absl/time/clock.h>
#include <fmt/core.h>

#include <cstdlib>
#include <thread>

#include "bench/load/load.h"

namespace nadir::load {
namespace {

struct Row {
  std::string_view name;
  size_t least_arguments;
  std::string_view usage;
  Scenario* run;
};

constexpr Row kScenarios[] = {
    // NOLINT(*-avoid-c-arrays)
    {"commits", 2, "FILE COUNT: the rate of single SQLite transactions in a new file", Commits},
    {"tiny-jobs", 3, "JOBS CLIENTS ADDRESS...: the rate at which tiny jobs finish", TinyJobs},
    {"queued-jobs", 3, "JOBS CLIENTS ADDRESS...: the same in bulk, on stored data", QueuedJobs},
    {"latencies", 1, "ADDRESS...: each server's median times to list and to claim", Latencies},
    {"upload", 3, "ADDRESS FILE MIB: MiB/s to Nadir, and to a bare stream into FILE", Upload},
    {"watchers", 3, "ADDRESS JOB COUNT: the events that so many watchers get in all", Watchers},
    {"batch", 4, "JOBS ROWS FOLDS ADDRESS: the seconds that logistic paths take", Batch},
    {"survey", 4, "ADDRESS MODEL USE INPUT [OPTION FILE]...: the seconds of each call", Survey},
};

}  // namespace

void Must(const absl::Status& status) {
  if (status.ok()) return;
  fmt::print(stderr, "service-load: {}\n", status.ToString());
  std::_Exit(1);
}

double SecondsOf(const std::function<void()>& work) {
  const absl::Time start = absl::Now();
  work();
  return absl::ToDoubleSeconds(absl::Now() - start);
}

void InThreads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int k = 0; k < count; ++k) threads.emplace_back(work, k);
}

}  // namespace nadir::load

int main(int argc, char** argv) {
  using namespace nadir::load;
  for (const Row& row : kScenarios) {
    if (argc < 2 || row.name != argv[1] || size_t(argc) < 2 + row.least_arguments) continue;
    for (const auto& [name, value] : row.run(Arguments(argv + 2, argv + argc))) {
      fmt::print("{} {}\n", name, value);
    }
    return 0;
  }
  for (const Row& row : kScenarios) fmt::print(stderr, "service-load {} {}\n", row.name, row.usage);
  return 2;
}
