// What the queue costs a job, and what the disk allows.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "bench/load/load.h"
#include "server/store/sqlite.h"

namespace nadir::load {
namespace {

Dataset TinyData() {
  constexpr int kRows = 20;
  std::vector<double> x;
  std::vector<double> y;
  for (int row = 0; row < kRows; ++row) {
    x.insert(x.end(), {std::sin(row), std::cos(2 * row), std::sin(3 * row)});
    y.push_back(2 * std::sin(row) - std::cos(2 * row) + 0.1 * std::cos(7 * row));
  }
  Dataset dataset{.rows = kRows, .response = "y"};
  dataset.matrix = DenseMatrix{.columns = 3, .values = dataset.Own(std::move(x))};
  dataset.columns = {{"y", Values(dataset.Own(std::move(y)))}};
  return dataset;
}

double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

Spec TinySpec() { return {.problem = "lasso", .linear = {.lambda = {0.1}}}; }

Job MustBeSolved(Job job) {
  Must(job.error);
  if (!job.summary || job.summary->status != SolveStatus::kOptimal) {
    Must(absl::InternalError("a job was not solved"));
  }
  return job;
}

// From the arguments JOBS CLIENTS ADDRESS...
std::vector<Client> ConnectClients(const Arguments& arguments) {
  std::vector<Client> clients;
  while (std::ssize(clients) < std::stoi(arguments[1])) {
    clients.push_back(
        Must(Client::Connect(arguments[2 + clients.size() % (arguments.size() - 2)])));
  }
  return clients;
}

}  // namespace

Job SolveTinyJob(const Client& client) {
  static const Dataset kData = TinyData();
  return MustBeSolved(Must(client.Wait(Must(client.Submit(TinySpec(), kData)).id)));
}

// With the store's own settings, and a row as small as can be.
Figures Commits(const Arguments& arguments) {
  const int count = std::stoi(arguments[1]);
  const std::unique_ptr<Sqlite> sql = Must(Sqlite::Open(arguments[0]));
  Must(sql->Script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (x)"));
  const double seconds = SecondsOf([&] {
    for (int64_t k = 0; k < count; ++k) Must(sql->Run("INSERT INTO t VALUES ($1)", {k}));
  });
  return {{"per_second", count / seconds}};
}

// Each client has one job at a time.
Figures TinyJobs(const Arguments& arguments) {
  const int jobs = std::stoi(arguments[0]);
  const std::vector<Client> clients = ConnectClients(arguments);
  std::atomic<int> begun = 0;
  const double seconds = SecondsOf([&] {
    InThreads(int(clients.size()), [&](int k) {
      while (begun++ < jobs) SolveTinyJob(clients[k]);
    });
  });
  return {{"per_second", jobs / seconds}};
}

// The clients submit without waiting. The time ends when a listing has shown every job as solved.
Figures QueuedJobs(const Arguments& arguments) {
  const int jobs = std::stoi(arguments[0]);
  const std::vector<Client> clients = ConnectClients(arguments);
  const Client& first = clients[0];
  const std::string dataset = Must(first.Upload(TinyData())).id;
  std::atomic<int> begun = 0;
  const double seconds = SecondsOf([&] {
    InThreads(int(clients.size()), [&](int k) {
      while (begun++ < jobs) Must(clients[k].Submit(TinySpec(), dataset));
    });
    Must(first.Wait(Must(first.ListJobs("", 1)).jobs.at(0).id));
    JobPage page;
    for (int left = jobs; left > 0; left -= int(page.jobs.size())) {
      page = Must(first.ListJobs(page.next_page, left));
      for (const Job& job : page.jobs) MustBeSolved(job.finished ? job : Must(first.Wait(job.id)));
    }
  });
  return {{"per_second", jobs / seconds}};
}

// The servers take turns, so that noise hits them alike, and each keeps its number of jobs.
Figures Latencies(const Arguments& arguments) {
  constexpr int kRounds = 300;
  std::vector<Client> clients;
  for (const std::string& address : arguments) clients.push_back(Must(Client::Connect(address)));
  std::map<std::string, std::vector<double>> times;
  for (int round = 0; round < kRounds; ++round) {
    for (size_t k = 0; k < clients.size(); ++k) {
      times[fmt::format("list_{}", k)].push_back(SecondsOf([&] { Must(clients[k].ListJobs()); }));
      const Job job = SolveTinyJob(clients[k]);
      times[fmt::format("claim_{}", k)].push_back(
          absl::ToDoubleSeconds(job.started.value_or(job.created) - job.created));
      Must(clients[k].Delete(job.id));
    }
  }
  Figures medians;
  for (const auto& [name, values] : times) medians[name] = Median(values);
  return medians;
}

}  // namespace nadir::load
