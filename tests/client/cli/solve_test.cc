// `nadir solve` without a server, and the command line itself.
#include <fmt/format.h>

#include <cmath>
#include <csignal>

#include "tests/client/cli/fixture.h"

namespace nadir::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Usage = CommandTest;
using Solve = CommandTest;

const std::string kSolveLasso = std::string("solve ") + kLasso;

TEST_F(Usage, EveryCommandHasHelpWithAnExample) {
  for (const std::string name : {"solve", "submit", "watch", "wait", "cancel", "delete", "result",
                                 "jobs", "data put", "data list", "data delete", "predict", "show",
                                 "export", "verify", "inspect", "problems", "compare", "plot"}) {
    EXPECT_THAT(Output(name + " --help"),
                AllOf(HasSubstr("Usage: nadir " + name), ContainsRegex("Example.*nadir " + name)));
  }
  EXPECT_THAT(Refusal(""), HasSubstr("Commands:"));
  EXPECT_EQ(Output("help data put"), Output("data put --help"));
  EXPECT_THAT(Output("--version"), HasSubstr(NADIR_VERSION));
}

TEST_F(Usage, AProblemsHelpHasExactlyItsOptions) {
  const Json problems = JsonOf("problems");
  ASSERT_GE(problems.size(), 13);
  for (const Json& problem : problems) {
    const std::string help = Output(fmt::format("solve {} --help", problem["name"].dump()));
    for (const std::string flag : problem["options"]) EXPECT_THAT(help, HasSubstr(flag + ' '));
    EXPECT_EQ(help.find("--tau") != std::string::npos, problem["name"] == "quantile");
  }
}

TEST_F(Usage, MistakesNameTheFlagAndTheRemedy) {
  const std::string lasso = "solve lasso design.csv --target y ";
  for (const auto& [arguments, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"slove", "did you mean 'solve'"},
           {"solve lass design.csv", "did you mean 'lasso'"},
           {"solve lasso", "INPUT"},
           {"solve lasso absent.csv --target y", "absent.csv"},
           {"solve lasso design.csv", "--target.*a, b, c, y"},
           {"solve lasso design.csv --target price", "--target.*price"},
           {lasso + "--lamda 1", "did you mean '--lambda'"},
           {lasso + "--lambda -1", "--lambda: must be"},
           {lasso + "--lambda nan", "--lambda.*not a finite number"},
           {lasso + "--lambda 1 2", "one argument too many"},
           {lasso + "--cv 2.5", "--cv.*not a whole number"},
           {lasso + "--cv 2 --cv 3", "--cv: is given more than once"},
           {lasso + "--cv", "--cv: needs a value"},
           {lasso + "-o --json", "--output: needs a value before"},
           {lasso + "--json=false", "--json: takes no value"},
           {lasso + "--weights= --quiet", "--weights: a value is empty"},
           {lasso + "--lower -.5 --upper -1e3", "--lower: -0.5 is above"},
           {lasso + "--tau 0.3", "--tau: lasso does not take"},
           {lasso + "--algorithm lbfgs", "--algorithm.*fista"},
           {lasso + "--header --no-header", "contradict"},
           {lasso + "--test-y design.csv", "needs --test"},
           {lasso + "--warm-start design.csv", "design.csv"},
           {"solve lasso dataset:1 --target y", "--server"},
           {"jobs", "NADIR_SERVER"}}) {
    EXPECT_THAT(Refusal(arguments), AllOf(ContainsRegex(complaint), Not(HasSubstr("spec."))));
  }
}

TEST_F(Solve, JsonIsOneObjectWithTheKnownAnswer) {
  const Json result = JsonOf(kSolveLasso + " -o m.nadir");
  EXPECT_EQ(result["problem"], "lasso");
  EXPECT_EQ(result["status"], "optimal");
  EXPECT_EQ(result["certificate"], "duality-gap");
  EXPECT_NEAR(result["objective"], kLassoObjective, 1e-10);
  EXPECT_LE(result["gap"].get<double>(), 1e-12);
  EXPECT_TRUE(result["job"].is_string() && result["algorithm"].is_string() &&
              result["iterations"].is_number() && result["notes"].is_array());
  const Json& seconds = result["seconds"];
  EXPECT_GE(seconds["total"].get<double>(),
            seconds["read"].get<double>() + seconds["solve"].get<double>());
  EXPECT_THAT(Files(), ElementsAre("design.csv", "m.nadir"));
}

TEST_F(Solve, ReportNamesCoefficientsInTheDatasUnits) {
  const Ended ended = Nadir(kSolveLasso + " --quiet");
  EXPECT_THAT(ended.out, ContainsRegex(R"(\(intercept\) +10\s+a +0.25\s+b +-1.5\s+c +0\s)"));
  EXPECT_THAT(ended.out, ContainsRegex("training +0.90139"));
  EXPECT_EQ(ended.err, "");
}

TEST_F(Solve, ALongListOfCoefficientsStartsWithTheFirstToEnterThePath) {
  WriteNoisy(200, 50);
  const std::string report = Output("solve lasso noisy.csv --target y -o m.nadir");
  EXPECT_THAT(report, AllOf(ContainsRegex(R"(enter the path\s+\(intercept\) +\S+\s+x1 )"),
                            ContainsRegex("and [0-9]+ more")));
  EXPECT_THAT(Output("show m.nadir --all"), Not(HasSubstr("--all")));
  EXPECT_THAT(Output("solve ridge noisy.csv --target y --lambda 0.1"),
              ContainsRegex(R"(largest first\s+\(intercept\) +\S+\s+x1 +\S+\s+x2 )"));
}

TEST_F(Solve, EachRunGetsAFreshNameAndPrintsIt) {
  const std::string reports = Output(kSolveLasso) + Output(kSolveLasso);
  std::set<std::string> models = Files();
  models.erase("design.csv");
  EXPECT_EQ(models.size(), 2);
  for (const std::string& name : models) EXPECT_THAT(reports, HasSubstr(name));
}

TEST_F(Solve, ReaderFlagsGiveTheSameAnswer) {
  const std::string solve = "nadir solve lasso --lambda 0.5 --tol 1e-12 --json ";
  for (const std::string& command :
       {"gzip < design.csv | " + solve + "- --target y",
        "tr ,. ';,' < design.csv > d; " + solve + "d --format csv --decimal comma --target y",
        "tail -n +2 design.csv > d.csv; " + solve + "d.csv --no-header --target V4",
        "cut -d, -f1-3 design.csv > a.csv; cut -d, -f4 design.csv > y.csv; " + solve +
            "a.csv --y y.csv"}) {
    const Ended ended = Shell(command);
    ASSERT_EQ(ended.code, 0) << command << '\n' << ended.err;
    EXPECT_NEAR(Json::parse(ended.out)["objective"], kLassoObjective, 1e-10) << command;
  }
}

TEST_F(Solve, ReportSaysWhereEachScoreIsFromAndWhichLambdaIsUsed) {
  WriteNoisy(80, 10);
  const std::string solve = "solve lasso noisy.csv --target y --cv 5 --test noisy.csv -o m.nadir";
  const Json best = JsonOf(solve);
  const Json& curve = best["cross_validation"];
  EXPECT_EQ(best["lambda"], curve["best_lambda"]);
  EXPECT_GT(curve["one_standard_error_lambda"], curve["best_lambda"]);
  EXPECT_NEAR(ScoreOf(best, "test", "rmse"), ScoreOf(best, "training", "rmse"), 1e-9);

  const std::string report = Output(solve + " --cv-rule 1se");
  EXPECT_THAT(report, HasSubstr(fmt::format("one standard error: {:.6g} (the model uses it)",
                                            curve["one_standard_error_lambda"].get<double>())));
  EXPECT_THAT(report, AllOf(HasSubstr("\n  training "), HasSubstr("\n  cross-validation "),
                            HasSubstr("\n  test "), HasSubstr("1se, used")));
  EXPECT_THAT(report, ::testing::StartsWith(Output("show m.nadir")));
}

TEST_F(Solve, ABadTestFileIsRefusedBeforeSolving) {
  Write("narrow.csv", "x1,y\n1,2\n3,4\n");
  EXPECT_THAT(Refusal("solve " + EndlessJob() + " --test narrow.csv"),
              ContainsRegex("narrow.csv.*x2"));
}

TEST_F(Solve, OutputsAreCheckedFirstAndNeverReplaceAnInput) {
  const std::string solve = "solve " + EndlessJob();
  const std::string data = Read("noisy.csv");
  std::filesystem::create_symlink("noisy.csv", folder_ / "link");
  for (const char* outputs :
       {"-o absent/m.nadir", "-o .", "-o -", "-o ./noisy.csv", "-o link", "--trace noisy.csv",
        "-o m --trace ./m", "--trace - --json", "--test design.csv -o design.csv"}) {
    EXPECT_NE(Refusal(solve + ' ' + outputs), "");
  }
  EXPECT_EQ(Read("noisy.csv"), data);
}

TEST_F(Solve, AFullDiskKeepsTheOldModel) {
  WriteNoisy(80, 10);
  Write("m.nadir", "old");
  const Ended ended = Shell("ulimit -f 1; nadir solve lasso noisy.csv --target y -o m.nadir");
  EXPECT_EQ(ended.code, 1);
  EXPECT_THAT(ended.err, HasSubstr("m.nadir"));
  EXPECT_THAT(ended.out, AllOf(HasSubstr("optimal"), Not(HasSubstr("Saved"))));
  EXPECT_EQ(Read("m.nadir"), "old");
  EXPECT_THAT(Files(), ElementsAre("design.csv", "m.nadir", "noisy.csv"));
}

TEST_F(Solve, TheModelNeverSharesStandardOutputWithTheReport) {
  for (const char* output : {" -o /dev/fd/1", " -o m.nadir > m.nadir", " --json --trace t > t"}) {
    const Ended ended = Shell("nadir " + kSolveLasso + output);
    EXPECT_EQ(ended.code, 2) << output;
    EXPECT_THAT(ended.err, HasSubstr("standard output carries"));
  }
  EXPECT_EQ(Shell("nadir " + kSolveLasso + " -o /dev/null > /dev/null").code, 0);
}

TEST_F(Solve, AnEmbeddedJobShowsNoQueue) {
  EXPECT_THAT(Nadir(kSolveLasso).err, ::testing::Not(HasSubstr("queued")));
}

TEST_F(Solve, AClosedPipeDoesNotLoseTheModel) {
  Shell("nadir " + kSolveLasso + " -o m.nadir 2>&1 | true");
  EXPECT_EQ(JsonOf("show m.nadir")["status"], "optimal");
}

TEST_F(Solve, ALimitSavesTheModelAndItsTrace) {
  WriteNoisy(80, 10);
  const Json result = JsonOf(
      "solve lasso noisy.csv --target y --lambda 0.01 --algorithm fista --max-iterations 5 "
      "--trace trace.csv -o m.nadir",
      3);
  EXPECT_EQ(result["status"], "limit");
  const Rows trace = SplitCsv(Read("trace.csv"));
  EXPECT_THAT(trace.at(0), ElementsAre("iteration", "seconds", "objective", "gap"));
  EXPECT_GT(trace.size(), 5);
  EXPECT_EQ(trace.back().at(0), result["iterations"].dump());
  Output("verify m.nadir noisy.csv");
}

TEST_F(Solve, AWarmStartSavesIterations) {
  WriteNoisy(80, 10);
  const std::string solve = "solve lasso noisy.csv --target y --lambda 0.01 --algorithm fista";
  const Json cold = JsonOf(solve + " -o m.nadir");
  EXPECT_LT(JsonOf(solve + " --warm-start m.nadir")["iterations"], cold["iterations"]);
}

TEST_F(Solve, SgdCarriesOnWithABatchOfOneRow) {
  Write("first.csv", "x,sick\n1,no\n2,yes\n3,no\n4,yes\n");
  Write("next.csv", "x,sick\n5,yes\n");
  Output("solve logistic first.csv --target sick --algorithm sgd --epochs 1 -o first.nadir");
  const Json next = JsonOf(
      "solve logistic next.csv --target sick --algorithm sgd --warm-start first.nadir -o m.nadir");
  EXPECT_EQ(next["status"], "finished");
  Output("verify m.nadir next.csv");
}

TEST_F(Solve, SeparableClassesHaveNoOptimum) {
  Write("apart.csv", "x,sick\n1,no\n2,no\n3,yes\n4,yes\n");
  EXPECT_EQ(JsonOf("solve logistic apart.csv --target sick", 4)["status"], "unbounded");
}

TEST_F(Solve, ASignalCancelsAndSaves) {
  for (const int signal : {SIGINT, SIGTERM}) {
    const auto solve = Start(fmt::format("solve {} --json -o {}.nadir", EndlessJob(), signal));
    ASSERT_NE(solve->Await("objective"), "");
    solve->Signal(signal);
    const Ended ended = solve->Finish();
    EXPECT_EQ(ended.code, 3) << ended.err;
    EXPECT_EQ(Json::parse(ended.out)["status"], "cancelled");
    EXPECT_EQ(ended.err.find_first_of("\r\x1b"), std::string::npos) << "a pipe gets plain lines";
    Output(fmt::format("verify {}.nadir noisy.csv", signal));
  }
}

TEST_F(Solve, ATerminalGetsOneLiveLine) {
  const auto solve = Start("solve " + EndlessJob(), Process::Output::kTerminal);
  const std::string drawn = solve->Await(R"(^[^\n]*\[[#-]+\][^\r\n]*objective[^\r\n]*gap[^\n]*\r)");
  EXPECT_THAT(drawn, HasSubstr("\r\x1b[K["));
  solve->Signal(SIGINT);
  EXPECT_THAT(solve->Finish().out, ContainsRegex("Status +cancelled"));
}

}  // namespace
}  // namespace nadir::testing
