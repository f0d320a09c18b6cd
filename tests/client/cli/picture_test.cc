// `nadir plot` and `nadir compare`.
#include "tests/plot/reader/picture.h"

#include <fmt/format.h>

#include <csignal>

#include "tests/client/cli/fixture.h"

namespace nadir::testing {
namespace {

using plot::Picture;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::StartsWith;

class Plot : public CommandTest {
 protected:
  Picture Draw(const std::string& options = "") const {
    return Picture(Output("plot m.nadir -o - " + options));
  }
};

TEST_F(Plot, DrawsWhatSuitsTheModelOrWhatIsAsked) {
  WriteNoisy(60, 5);
  const std::string solve = "solve lasso noisy.csv --target y -o m.nadir ";
  Output(solve + "--lambda 0.1");
  EXPECT_THAT(Draw().Texts(), IsSupersetOf({"Convergence", "Iteration", "Relative duality gap"}));
  EXPECT_THAT(Draw("--against time --title Mine").Texts(),
              IsSupersetOf({"Mine", "Time (seconds)"}));
  EXPECT_THAT(Draw("--title ''").Texts(), Not(Contains(HasSubstr("60 rows"))));
  EXPECT_THAT(Refusal("plot m.nadir -o m.svg --kind path"), HasSubstr("single fit"));
  Output(solve + "--path 7");
  EXPECT_THAT(Draw().Texts(), IsSupersetOf({"Coefficient path", "x1", "x2"}));
  EXPECT_THAT(Refusal("plot m.nadir -o m.svg --kind cv"), HasSubstr("--cv K"));

  const Json curve = JsonOf(solve + "--path 7 --cv 3")["cross_validation"];
  EXPECT_THAT(Draw("--kind path").Texts(), Contains("Coefficient path"));
  const Picture picture = Draw();
  EXPECT_THAT(picture.Texts(),
              Contains(fmt::format("best: {:.3g}", curve["best_lambda"].get<double>())));
  const std::vector<plot::Element> dots = picture.Drawn("circle");  // The last comes first.
  const std::vector<double> mean = curve["mean"];
  ASSERT_EQ(dots.size(), 7);
  const auto rise = [&](int k) { return dots[0].Number("cy") - dots[6 - k].Number("cy"); };
  EXPECT_NEAR(rise(1) / rise(0), (mean[1] - mean[6]) / (mean[0] - mean[6]), 1e-3);
}

TEST_F(Plot, APathEndsAtTheNamedCoefficients) {
  Output("solve lasso design.csv --target y --lambda 3,1,0.5,0 -o m.nadir");
  const Picture picture = Draw();
  // At lambda 0, b is -2, a is 0.3 and c is 0.25. They rank in that order, above the line at 0.
  std::vector<double> heights;
  const std::vector<plot::Element> lines = picture.Drawn("polyline");
  ASSERT_EQ(lines.size(), 4);
  heights.reserve(lines.size());
  for (const plot::Element& line : lines) {
    heights.push_back(lines[3].Points().back().y - line.Points().back().y);
  }
  EXPECT_NEAR(heights[1] / heights[0], 0.3 / -2, 1e-3);
  EXPECT_NEAR(heights[2] / heights[0], 0.25 / -2, 1e-3);
  EXPECT_LT(picture.Text("a").Number("y"), picture.Text("c").Number("y"));
  EXPECT_LT(picture.Text("c").Number("y"), picture.Text("b").Number("y"));
}

TEST_F(Plot, EachClassHasAPanelAndNamesStayText) {
  std::string csv = "<script>,a&b\x1b,y\n";
  for (int i = 0; i < 30; ++i) csv += fmt::format("{},{},<{}>\n", i % 3 + i % 4, i % 7, i % 3);
  Write("classes.csv", csv);
  Output("solve multinomial classes.csv --target y --penalty l2 --path 4 -o m.nadir");
  EXPECT_THAT(Draw().Texts(),
              IsSupersetOf({"Class <0>", "Class <1>", "Class <2>", "<script>", "a&b\\x1b"}));
}

TEST_F(Plot, AWidePathDrawsAFewLinesAndSaysSo) {
  WriteNoisy(10, 2000);
  Output("solve ridge noisy.csv --target y --path 5 -o m.nadir");
  const Picture picture = Draw();
  EXPECT_EQ(picture.Drawn("polyline").size(), 14 + 300 + 1);
  EXPECT_THAT(Output("plot m.nadir -o -"), HasSubstr("1986"));
}

TEST_F(Plot, ALongSolvesSampledTraceStillMakesACurve) {
  WriteNoisy(30, 60);
  const Json solved = JsonOf(
      "solve lasso noisy.csv --target y --lambda 1e-7 --algorithm fista --tol 1e-14 "
      "--max-iterations 4000 -o m.nadir",
      3);
  ASSERT_EQ(solved["iterations"], 4000);
  const Picture picture = Draw();
  const std::vector<plot::Point> line = picture.Drawn("polyline").at(0).Points();
  EXPECT_GT(line.size(), 15);
  EXPECT_NEAR(line.back().x, picture.Text("4000").Number("x"), 0.01);
}

TEST_F(Plot, NeverReplacesAnInputOrOtherData) {
  Output(fmt::format("solve {} -o m.svg", kLasso));
  Write("notes", "mine");
  EXPECT_THAT(Refusal("plot m.svg -o ./m.svg"), HasSubstr("input"));
  EXPECT_THAT(Refusal("plot m.svg -o design.csv"), HasSubstr(".svg"));
  EXPECT_THAT(Refusal("plot m.svg -o notes"), HasSubstr("may be your data"));
  EXPECT_THAT(Refusal("plot absent.nadir -o nowhere/p.svg"), HasSubstr("nowhere"));
  EXPECT_THAT(Refusal("plot design.csv -o p.svg"), HasSubstr("design.csv"));
  for (int time = 0; time < 2; ++time) EXPECT_EQ(Output("plot m.svg -o p.svg"), "");
  EXPECT_THAT(Picture(Read("p.svg")).Texts(), Contains("Convergence"));
}

using Compare = CommandTest;

// The results of `compare --json`, by algorithm.
Json ByName(const Json& comparison) {
  Json named;
  for (const Json& result : comparison["results"])
    named[result["algorithm"].get<std::string>()] = result;
  return named;
}

TEST_F(Compare, RunsEveryFittingAlgorithmAndListsTheFastestFirst) {
  const Json comparison =
      JsonOf("compare lasso design.csv --target y --lambda 0.5 --max-iterations 300 --plot p.svg");
  const Json results = ByName(comparison);
  for (const char* name : {"working-set", "coordinate", "fista", "prox-newton"}) {
    EXPECT_EQ(results[name]["status"], "optimal") << name;
    EXPECT_THAT(Picture(Read("p.svg")).Texts(), Contains(name));
  }
  EXPECT_FALSE(results.contains("newton"));  // It cannot handle the penalty.
  EXPECT_EQ(comparison["auto"], "working-set");
  EXPECT_EQ(comparison["time_limit"], 10);
  double slowest = 0;
  for (const Json& result : comparison["results"]) {
    ASSERT_TRUE(result["gap"].is_number()) << result;
    const double objective = result["objective"];
    EXPECT_LE(objective - kLassoObjective, result["gap"].get<double>() * objective + 1e-12);
    const double seconds =
        result["status"] == "optimal" ? result["seconds"].get<double>() : HUGE_VAL;
    EXPECT_GE(seconds, std::exchange(slowest, seconds));
  }
  EXPECT_EQ(Files(), (std::set<std::string>{"design.csv", "p.svg"}));
}

TEST_F(Compare, ARowEqualsASolve) {
  WriteNoisy(50, 8);
  const std::string problem = "lasso noisy.csv --target y --path 5 --threads 1 ";
  const Json solved = JsonOf("solve " + problem + "--algorithm fista");
  const std::string compare = "compare " + problem + "--algorithms fista,auto";
  const Json row = ByName(JsonOf(compare))["fista"];
  for (const char* key : {"iterations", "objective", "gap"}) EXPECT_EQ(row[key], solved[key]);
  EXPECT_THAT(
      Output(compare + " --plot p.svg"),
      AllOf(ContainsRegex("algorithm +seconds +iterations +objective +gap +lambdas +status"),
            ContainsRegex(
                fmt::format("\nfista +[0-9.]+ +{} .* 5 +optimal", solved["iterations"].dump())),
            HasSubstr("auto (working-set)"), HasSubstr("10 s for each algorithm")));
  EXPECT_THAT(Picture(Read("p.svg")).Texts(),
              AllOf(Contains("Along the path"), Contains(StartsWith("At the last"))));
}

TEST_F(Compare, BadRequestsAreRefusedBeforeAnythingRuns) {
  const std::string compare = fmt::format("compare {} ", kLasso);
  EXPECT_THAT(Refusal(compare + "--algorithms fista,newton"),
              AllOf(HasSubstr("--algorithms: newton"), HasSubstr("coordinate")));
  EXPECT_THAT(Refusal(compare + "--algorithms fist"), HasSubstr("did you mean 'fista'"));
  EXPECT_THAT(Refusal(compare + "--algorithms fista,fista"), HasSubstr("twice"));
  EXPECT_THAT(Refusal(compare + "--algorithms working-set --rho 2"), HasSubstr("--rho: none"));
  EXPECT_THAT(Refusal(compare + "--plot design.csv"), HasSubstr("input"));
  EXPECT_THAT(Refusal(compare + "--plot -"), HasSubstr("standard output"));
  EXPECT_THAT(Refusal("compare lasso design.csv --target z --json --plot p.svg"),
              AllOf(HasSubstr("design.csv"), HasSubstr("'z'")));
}

TEST_F(Compare, ASettingGoesToThoseThatTakeItAndDivergenceSparesTheOthers) {
  const std::string compare =
      "compare ridge design.csv --target y --lambda 0.5 --algorithms gradient,direct --step ";
  const Json comparison = JsonOf(compare + "1e3 --plot p.svg");
  EXPECT_EQ(comparison["notes"], Json::array({"--step applies only to gradient."}));
  EXPECT_EQ(ByName(comparison)["direct"]["status"], "optimal");
  EXPECT_THAT(ByName(comparison)["gradient"]["notes"].dump(), HasSubstr("diverged"));
  EXPECT_THAT(Refusal(compare + "-1"), HasSubstr("--step"));
}

TEST_F(Compare, AnAlgorithmThatThisDataRulesOutIsReported) {
  std::string rows;  // Too many rows and columns to factorise.
  for (int i = 1; i <= 20'000; ++i) rows += fmt::format("{} {}:1 {}:2\n", i % 7, i, i + 1);
  Write("big.svm", rows);
  EXPECT_THAT(
      Output("compare ridge big.svm --lambda 0.5 --algorithms direct,fista"),
      ContainsRegex("\nfista [^\n]* optimal\ndirect [ -]+ refused.*- direct: .*sparse data"));
}

TEST_F(Compare, ALimitStopsOneAlgorithmAndTheNextStillRuns) {
  WriteNoisy(100, 100);
  const std::string text = Output(
      "compare lasso noisy.csv --target y --path 10000 --tol 1e-10 --time-limit 0.01 "
      "--algorithms fista,coordinate --plot p.svg",
      3);
  EXPECT_THAT(text,
              AllOf(ContainsRegex("fista [^\n]* limit"), ContainsRegex("coordinate [^\n]* limit"),
                    HasSubstr("Raise --time-limit."), Not(HasSubstr("--warm-start"))));
  EXPECT_THAT(Picture(Read("p.svg")).Texts(), Contains("fista (limit)"));
}

class RemoteCompare : public CommandTest {
 protected:
  void SetUp() override { server_ = process_.Await(R"(listening on ([0-9.]+:[0-9]+)\s)"); }

  Process process_{
      fmt::format("exec '{}' --listen 127.0.0.1:0 --store store", NADIR_SERVER_PROGRAM), root_};
};

TEST_F(RemoteCompare, LeavesTheServerAsItWas) {
  const std::string dataset = Lines(Output("data put design.csv")).at(0);
  for (const std::string& input : {std::string("design.csv"), "dataset:" + dataset}) {
    const Json results = ByName(JsonOf("compare lasso " + input +
                                       " --target y --lambda 0.5 --algorithms fista,coordinate"));
    EXPECT_NEAR(results["fista"]["objective"], kLassoObjective, 1e-5);
    EXPECT_NEAR(results["coordinate"]["objective"], kLassoObjective, 1e-5);
    Refusal("compare lasso " + input + " --target z");
    EXPECT_EQ(JsonOf("jobs"), Json::array());
    const Json datasets = JsonOf("data list");
    ASSERT_EQ(datasets.size(), 1);
    EXPECT_EQ(datasets[0]["id"], dataset);
  }
}

TEST_F(RemoteCompare, CtrlCPrintsWhatThereIsAndCleansUp) {
  std::string job = EndlessJob();
  job.replace(job.find("--algorithm fista"), 17, "--algorithms fista,coordinate --time-limit 600");
  const auto process = Start("compare " + job + " --json");
  ASSERT_NE(process->Await(R"(fista \(1/2\) +objective)"), "");
  EXPECT_EQ(JsonOf("data list").size(), 1);  // The two jobs share one upload.
  process->Signal(SIGINT);
  const Ended ended = process->Finish();
  EXPECT_EQ(ended.code, 3) << ended.err;
  const Json results = ByName(Json::parse(ended.out));
  EXPECT_EQ(results["fista"]["status"], "cancelled");
  EXPECT_GT(results["fista"]["iterations"], 0);
  EXPECT_EQ(results["coordinate"]["status"], "skipped");
  EXPECT_EQ(JsonOf("jobs"), Json::array());
  EXPECT_EQ(JsonOf("data list"), Json::array());
}

}  // namespace
}  // namespace nadir::testing
