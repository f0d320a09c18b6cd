// A cross-validation whose folds others solve has the result of one that is solved alone.
#include <array>
#include <cmath>

#include "core/api/fold_board.h"
#include "tests/server/harness/classes.h"
#include "tests/server/harness/server_process.h"
#include "tests/server/postgres/fixture.h"

namespace nadir {
namespace {

Spec Tuned(const std::string& problem, const std::string& penalty, int folds) {
  Spec spec{.problem = problem, .tuning = {.cv = folds}, .solver = {.threads = 1}};
  spec.linear.penalty = penalty;
  return spec;
}

void ExpectSame(const Model& model, const Model& alone) {
  ASSERT_TRUE(model.cross_validation && alone.cross_validation);
  EXPECT_EQ(model.cross_validation->mean, alone.cross_validation->mean);
  EXPECT_EQ(model.cross_validation->standard_error, alone.cross_validation->standard_error);
  EXPECT_EQ(model.chosen, alone.chosen);
  EXPECT_EQ(model.summary.status, alone.summary.status);
  EXPECT_EQ(model.summary.notes, alone.summary.notes);
}

TEST(FoldBoard, GivesDeliveredFoldsThenFreeOnesThenBusyOnes) {
  FoldBoard board;
  board.Open({.lambdas = {1}, .wanted = {0, 1, 2, 3}});
  board.SetBusy({0, 2});
  board.Deliver(3, {1, 2, 3});
  board.Deliver(2, {1, 2});
  for (const int fold : {3, 1, 0, 2}) EXPECT_EQ(board.Take(), fold);
  EXPECT_FALSE(board.Take());
  EXPECT_EQ(board.NewOffer().value_or(FoldBoard::Offer()).wanted, (std::set<int64_t>{0, 2}));
  EXPECT_FALSE(board.NewOffer());
}

// Of four folds, the solve does the first, is overtaken within the second, and gets the rest.
TEST(FoldBoard, DeliveredFoldsAreNotSolvedAndChangeNothing) {
  const Dataset dataset = Classes(120, 6);
  for (const Spec& spec : {Tuned("logistic", "l1", 4), Tuned("logistic", "l2", 4),
                           Tuned("huber", "l1", 4), Tuned("logistic", "mcp", 4)}) {
    FoldBoard board;
    int steps = 0;
    const auto help = [&](const Progress& progress) {
      if (!progress.stage.starts_with("fold")) return;
      if (++steps == 1) board.SetBusy({1, 2, 3});
      if (steps != 110) return;
      const FoldBoard::Offer offer = board.NewOffer().value_or(FoldBoard::Offer());
      for (const int64_t fold : offer.wanted) {
        const FoldTask task{fold, offer.lambdas};
        board.Deliver(
            fold, FoldNumbers(Must(Solve(offer.spec, dataset, {.fold_task = &task})).state, fold));
      }
    };
    ExpectSame(Must(Solve(spec, dataset, {.on_progress = help, .fold_board = &board})),
               Must(Solve(spec, dataset)));
    EXPECT_TRUE(steps == 110 || steps == 111) << steps;  // The lambda under way may be reported.
  }
}

// The folds must take about a second, and a sanitizer slows the solver some 50 times.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

class SpreadFolds : public PostgresFixture {
 protected:
  static const Dataset& Data() {
    static const Dataset kData = kIsSanitized ? Classes(300, 10) : Classes(1500, 60);
    return kData;
  }
  static Spec Large() { return Tuned("logistic", "l1", 60); }

  Client Launch(ServerProcess& server, const std::string& spread_after = "0") const {
    EXPECT_TRUE(server.Start(Words(NADIR_REAL_SERVER, {"--spread-after", spread_after, "--lease",
                                                       "2", "--workers", "2", "--cores", "2"}),
                             log()));
    return Must(Client::Connect(server.address()));
  }

  int64_t Tasks(const std::string& state) const {
    return Count("nadir.jobs WHERE length(parent) > 0 AND state " + state);
  }

  // The first server's worker is held still among its folds until the second has finished some.
  std::string StartAndGetHelp() {
    std::string job = Must(Launch(servers_[0]).Submit(Large(), Data())).id;
    EXPECT_TRUE(Eventually([&] { return Tasks("= 1") > 0; }));
    kill(servers_[0].Workers().at(0), SIGSTOP);
    Launch(servers_[1]);
    EXPECT_TRUE(Eventually([&] { return Tasks("= 3") >= 3; }));
    return job;
  }

  void ExpectHelpedResult(const ServerProcess& server, const std::string& job, int attempts) const {
    static const Model kAlone = Must(Solve(Large(), Data()));
    const Client client = Must(Client::Connect(server.address()));
    EXPECT_GE(Must(client.Wait(job)).attempts, attempts);
    ExpectSame(Must(client.GetModel(job)), kAlone);
    EXPECT_NE(TextOf(log()).find("fold_received"), std::string::npos);
    EXPECT_EQ(Count("nadir.jobs"), 1);
    EXPECT_EQ(Count("nadir.items"), 2);
  }

  std::array<ServerProcess, 2> servers_;  // NOLINT(*-non-private-member-variables-in-classes)
};

TEST_F(SpreadFolds, SurviveTheLossOfAHelper) {
  const std::string job = StartAndGetHelp();
  servers_[1].Stop();
  kill(servers_[0].Workers().at(0), SIGCONT);
  ExpectHelpedResult(servers_[0], job, 1);
}

TEST_F(SpreadFolds, SurviveTheLossOfTheJobsOwnServer) {
  const std::string job = StartAndGetHelp();
  servers_[0].Stop();
  ExpectHelpedResult(servers_[1], job, 2);
}

TEST_F(SpreadFolds, AServerAloneRunsNoTask) {
  const Client client = Launch(servers_[0]);
  EXPECT_EQ(Must(client.Wait(Must(client.Submit(Large(), Data())).id)).state, JobState::kSucceeded);
  EXPECT_EQ(TextOf(log()).find("\"fold"), std::string::npos);
}

TEST_F(SpreadFolds, AJobBelowTheThresholdMakesNone) {
  const Client client = Launch(servers_[0], "1000");
  EXPECT_EQ(Must(client.Wait(Must(client.Submit(Large(), Data())).id)).state, JobState::kSucceeded);
  EXPECT_EQ(Count("nadir.jobs_number_seq WHERE last_value = 1"), 1);
}

}  // namespace
}  // namespace nadir
