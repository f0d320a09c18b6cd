#include "tests/server/harness/kill_trial.h"

#include <absl/time/clock.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <fstream>
#include <map>
#include <random>
#include <thread>

#include "tests/server/harness/server_fixture.h"

namespace nadir {
namespace {

constexpr int kFeatures = 7;
constexpr double kLambda = 0.25;

double TrueCoefficient(int job, int feature) { return 2 * std::sin(job * kFeatures + feature); }

// The columns are Walsh functions: centred, orthogonal, and of mean square 1. So the lasso moves
// each true coefficient towards 0 by lambda. Some jobs have data or a model too large for the
// database, and some take long enough to be hit while they are solved.
Dataset DataOf(int job) {
  const int rows = job % 4 == 0 ? 32768 : 16;
  std::vector<double> x;
  std::vector<double> y(rows, job);
  for (int row = 0; row < rows; ++row) {
    for (int feature = 0; feature < kFeatures; ++feature) {
      x.push_back(std::popcount(unsigned(row & (feature + 1))) % 2 == 0 ? 1 : -1);
      y[row] += x.back() * TrueCoefficient(job, feature);
    }
  }
  Dataset dataset{.rows = rows, .response = "y"};
  dataset.matrix = DenseMatrix{.columns = kFeatures, .values = dataset.Own(std::move(x))};
  dataset.columns = {{"y", Values(dataset.Own(std::move(y)))}};
  return dataset;
}

Spec SpecOf(int job) {
  Spec spec{.problem = "lasso", .linear = {.no_standardize = true}, .solver = {.tol = 1e-10}};
  for (int k = job % 3 == 0 ? 400 : 0; k >= 0; --k)
    spec.linear.lambda.push_back(kLambda + k / 400.);
  return spec;
}

void CheckAnswer(int job, const Model& model) {
  const Fit& fit = model.path.back();
  std::vector<double> found(kFeatures);
  for (size_t k = 0; k < fit.indices.size(); ++k) found.at(fit.indices[k]) = fit.values[k];
  for (int feature = 0; feature < kFeatures; ++feature) {
    const double truth = TrueCoefficient(job, feature);
    EXPECT_NEAR(found[feature], truth - std::clamp(truth, -kLambda, kLambda), 1e-6) << job;
  }
  EXPECT_NEAR(fit.intercept.at(0), job, 1e-6);
  EXPECT_EQ(model.path.size(), SpecOf(job).linear.lambda.size());
  EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
}

class Trial {
 public:
  explicit Trial(const KillTrial& plan)
      : plan_(plan),
        random_(plan.seed),
        servers_(plan.servers.size()),
        seen_(plan.jobs),
        ended_(plan.jobs) {}

  void Run() {
    for (size_t k = 0; k < servers_.size(); ++k) {
      Start(k);
      clients_.push_back(Must(Client::Connect(servers_[k].address())));
    }
    std::vector<std::jthread> threads;
    threads.reserve(plan_.clients);
    for (int k = 0; k < plan_.clients; ++k) threads.emplace_back([this] { Work(); });
    Disturb();
    threads.clear();
    if (testing::Test::HasFailure()) return;
    Restart(0);
    CheckStore();
    CheckLog();
  }

 private:
  void Start(size_t k) {
    // A worker that was just being started holds the store's lock for a moment longer.
    EXPECT_TRUE(Eventually([&] { return servers_[k].Start(plan_.servers[k], plan_.log); }));
  }

  void Restart(size_t k) {
    servers_[k].Stop();
    Start(k);
  }

  const Client& ClientFor(int turn) const { return clients_[turn % clients_.size()]; }

  void Work() {
    for (int job = 0; (job = next_++) < plan_.jobs; ended_[job] = true) {
      while (job >= allowed_) absl::SleepFor(absl::Milliseconds(1));
      EXPECT_NO_THROW(Solve(job)) << "job " << job;
    }
  }

  // Where there are several servers, one accepts the job and another is asked about it.
  void Solve(int job) {
    const CallOptions call{absl::Now() + absl::Minutes(2)};
    const SubmitOptions options{.key = job % 2 == 0 ? std::to_string(job) : "",
                                .priority = job % 5};
    const std::string id = Must(ClientFor(job).Submit(SpecOf(job), DataOf(job), options, call)).id;
    int64_t sequence = 0;
    const auto check_order = [&](const JobEvent& event) {
      EXPECT_GT(event.sequence, std::exchange(sequence, event.sequence));
    };
    seen_[job] = Must(ClientFor(job + 1).Watch(id, check_order, 0, call));
    ASSERT_EQ(seen_[job].state, JobState::kSucceeded) << seen_[job].error;
  }

  // The faults are spread evenly over the jobs, which are held back so as not to outrun them.
  void Disturb() {
    std::vector<int> faults(plan_.kills, -1);
    for (int k = 0; k < std::ssize(plan_.faults); ++k) faults.push_back(k);
    std::shuffle(faults.begin(), faults.end(), random_);
    for (int k = 0; k < std::ssize(faults); ++k) {
      const int due = (k + 1) * plan_.jobs / int(faults.size() + 1);
      allowed_ = due + 2 * plan_.clients;
      while (next_ < due + plan_.clients) absl::SleepFor(absl::Milliseconds(1));
      absl::SleepFor(absl::Microseconds(random_() % 10'000));
      const size_t server = random_() % servers_.size();
      if (faults[k] >= 0) {
        plan_.faults[faults[k]](servers_[server]);
      } else if (random_() % 2 == 0 || !KillWorker(servers_[server])) {
        Restart(server);
      }
    }
    allowed_ = plan_.jobs;
  }

  // No job may live through three of these, since it would rightly fail.
  bool KillWorker(const ServerProcess& server) {
    const std::vector<pid_t> workers = server.Workers();
    const size_t count = begun_at_worker_kills_.size();
    const int earlier = count < 2 ? 0 : begun_at_worker_kills_[count - 2];
    if (workers.empty() || std::count(ended_.begin(), ended_.begin() + earlier, false) > 0) {
      return false;
    }
    kill(workers[random_() % workers.size()], SIGKILL);
    begun_at_worker_kills_.push_back(std::min<int>(next_, plan_.jobs));
    return true;
  }

  // The store holds just the jobs that the clients were told of, each as its client saw it end.
  void CheckStore() {
    std::map<std::string, Job> stored;
    JobPage page;
    do {
      page = Must(ClientFor(0).ListJobs(page.next_page));
      for (const Job& job : page.jobs) stored[job.id] = job;
    } while (!page.next_page.empty());
    EXPECT_EQ(stored.size(), plan_.jobs);
    EXPECT_EQ(Must(ClientFor(0).ListDatasets()).size(), plan_.jobs);
    int repeated = 0;
    for (int job = 0; job < plan_.jobs; ++job) {
      const Job& seen = seen_[job];
      EXPECT_EQ(stored[seen.id].finished, seen.finished);
      EXPECT_EQ(stored[seen.id].attempts, seen.attempts);
      const Model model = Must(ClientFor(job + 2).GetModel(seen.id));
      EXPECT_EQ(model.job, seen.id);
      CheckAnswer(job, model);
      repeated += seen.attempts > 1 ? 1 : 0;
    }
    const int worker_kills = int(begun_at_worker_kills_.size());
    fmt::print("{} jobs, {} kills of a server and {} of a worker; {} jobs ran more than once\n",
               plan_.jobs, plan_.kills - worker_kills, worker_kills, repeated);
  }

  // A kill may come between a commit and its line, so a job need not have one.
  void CheckLog() const {
    std::map<std::string, int> ends;
    std::ifstream log(plan_.log);
    for (std::string line; std::getline(log, line);) {
      if (line.find("\"job_finished\"") == std::string::npos) continue;
      for (const Job& job : seen_) ends[job.id] += line.find(job.id) != std::string::npos ? 1 : 0;
    }
    EXPECT_FALSE(ends.empty());
    for (const auto& [job, count] : ends) EXPECT_LE(count, 1) << job;
  }

  const KillTrial& plan_;
  std::mt19937 random_;
  std::vector<ServerProcess> servers_;
  std::vector<Client> clients_;
  std::vector<Job> seen_;
  std::vector<std::atomic<bool>> ended_;
  std::atomic<int> next_ = 0;
  std::atomic<int> allowed_ = 0;
  std::vector<int> begun_at_worker_kills_;
};

}  // namespace

void RunKillTrial(const KillTrial& trial) { Trial(trial).Run(); }

}  // namespace nadir
