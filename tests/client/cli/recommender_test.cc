// `complete` as its users meet it: files in, and predictions out.
#include <fmt/format.h>

#include "tests/client/cli/fixture.h"

namespace nadir::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// The mean is 2.5.
constexpr const char* kRatings =
    "user,item,rating,when\nann,007,5,1\nann,7,0,2\nbo,007,4,3\nbo,x,1,4\ncy,7,2,5\ncy,y,3,6\n";

class Recommender : public CommandTest {
 protected:
  Recommender() { Write("ratings.csv", kRatings); }

  double ObjectiveOf(const std::string& arguments) const {
    return JsonOf("solve complete " + arguments +
                  " --no-center --lambda 1000 --json -o m.nadir")["objective"];
  }
};

TEST_F(Recommender, EveryLayoutGivesTheSameFitAndZeroIsARating) {
  Write("named.csv", "r;a;b\n5;1;1\n0;1;2\n4;2;1\n1;2;3\n2;3;2\n3;3;4\n");
  Write("ml.dat", "1::1::5::9\n1::2::0::9\n2::1::4::9\n2::3::1::9\n3::2::2::9\n3::4::3::9\n");
  Write("holes.csv", "a,who,b,c,d\n5,ann,0,,\n4,bo,NA,1,\n,cy,2,,3\n");
  Write("frame.csv", ",a,b,c,d\n0,5,0,,\n1,4,,1,\n2,,2,,3\n");
  Write("m.mtx",
        "%%MatrixMarket matrix coordinate real general\n3 4 6\n1 1 5\n1 2 0\n2 1 4\n2 3 1\n3 2 "
        "2\n3 4 3\n");
  const std::string options = " --lambda 0.5 --tol 1e-9 --json -o m.nadir";
  const double objective = JsonOf("solve complete ratings.csv" + options)["objective"];
  for (const std::string input :
       {"named.csv --rows a --columns b", "ml.dat --rows V1 --columns V2 --values V3", "holes.csv",
        "frame.csv", "m.mtx"}) {
    EXPECT_NEAR(JsonOf(fmt::format("solve complete {}{}", input, options))["objective"], objective,
                1e-7)
        << input;
    Output("verify m.nadir " + input.substr(0, input.find(' ')));
    EXPECT_THAT(Output("show m.nadir"), AllOf(HasSubstr("3 x 4"), HasSubstr("the mean 2.5,")));
  }
}

TEST_F(Recommender, AStandardisedTableIsExportedInItsOwnUnits) {
  Write("t.csv", "age,pay\n21.5,1000\n32.5,2100\n43.5,2900\n54.5,4000\n,5000\n");
  EXPECT_THAT(Output("solve complete t.csv --lambda 0.1 -o m.nadir"), HasSubstr("--standardize"));
  Output("solve complete t.csv --lambda 1e-3 --standardize --tol 1e-8 -o m.nadir");
  Output("export m.nadir --to out --format csv");
  const auto last_row = [&](const std::string& name) {
    const std::string text = Read("out/" + name + ".csv");
    return std::stod(text.substr(text.rfind('\n', text.size() - 2) + 1));
  };
  // The root mean square of the distance from 3000. Unscaled, no entry of v would be over 1.
  EXPECT_NEAR(last_row("column_scale"), std::sqrt(9.82e6 / 5), 1e-9);
  EXPECT_GT(std::abs(last_row("v")), 0.5 * last_row("column_scale"));
}

TEST_F(Recommender, RepeatedPairsFollowTheRuleAndLongIdsStayApart) {
  Write(
      "twice.csv",
      "userId,movieId,rating\n9007199254740992,1,2\n9007199254740993,1,1\n9007199254740992,1,4\n");
  EXPECT_EQ(ObjectiveOf("twice.csv"), (9 + 1) / 2.0);
  EXPECT_EQ(ObjectiveOf("twice.csv --repeats last"), (16 + 1) / 2.0);
  EXPECT_THAT(Refusal("solve complete twice.csv --repeats refuse"),
              AllOf(HasSubstr("line 4"), HasSubstr("line 2")));
}

TEST_F(Recommender, WhatWouldBeAGuessIsRefusedWithTheRemedy) {
  Write("bare.tsv", "1\t1\t5\t900\n1\t2\t3\t901\n2\t1\t4\t902\n");
  EXPECT_THAT(Refusal("solve complete bare.tsv"), AllOf(HasSubstr("--rows"), HasSubstr("V1, V2")));
  Write("word.csv", "user,item,rating\nann,x,5\nbo,x,good\nbo,y,1\n");
  EXPECT_THAT(Refusal("solve complete word.csv"), HasSubstr("line 3"));
  Write("total.csv", "user,item,rating\nann,1,5\nbo,2,2\nTotal,3,7\n");
  EXPECT_THAT(Refusal("solve complete total.csv"), HasSubstr("line 4"));
  Write("slip.csv", "a,b\n1.5,2\n<0.5,\n2.5,3\n");
  EXPECT_THAT(Refusal("solve complete slip.csv"), HasSubstr("line 3, column 'a'"));
  Write("no_id.csv", "user,item,rating\nann,x,5\n,x,2\n");
  EXPECT_THAT(Refusal("solve complete no_id.csv"), HasSubstr("line 3, column 'user'"));
  EXPECT_THAT(Refusal("solve complete ratings.csv --rows usr"), HasSubstr("did you mean 'user'"));
  EXPECT_THAT(Refusal("solve complete ratings.csv --lambda 0"), HasSubstr("--epsilon 0"));
  EXPECT_THAT(Refusal("solve complete ratings.csv --rank 1 --algorithm admm"), HasSubstr("--rank"));
}

TEST_F(Recommender, UnknownIdsFallBackAndAreFlagged) {
  Write("pairs.csv", "item,user,rating\n007,ann,5\n7,di,1\nz,bo,\nz,di,2.5\n");
  const Json report =
      JsonOf("solve complete ratings.csv --lambda 0.1 --test pairs.csv --json -o m.nadir");
  const Rows rows = SplitCsv(Output("predict m.nadir pairs.csv"));
  ASSERT_EQ(rows.size(), 5);
  EXPECT_THAT(rows[0], ElementsAre("prediction", "user", "item", "unknown"));
  EXPECT_NEAR(std::stod(rows[1][0]), 5, 0.2);
  EXPECT_THAT((std::vector{rows[1][3], rows[2][3], rows[3][3]}),
              ElementsAre("none", "row", "column"));
  EXPECT_THAT(rows[4], ElementsAre("2.5", "di", "z", "both"));
  EXPECT_NEAR(ScoreOf(report, "test", "rmse"),
              std::hypot(std::stod(rows[1][0]) - 5, std::stod(rows[2][0]) - 1) / std::sqrt(3),
              1e-12);
  EXPECT_THAT(SplitCsv(Output("transform m.nadir pairs.csv"))[3],
              ElementsAre("z", "bo", rows[3][0]));
}

TEST_F(Recommender, TopListsOnlyUnseenItemsInTheOrderOfTheirPredictions) {
  Output("solve complete ratings.csv --lambda 0.1 -o m.nadir");
  Output("predict m.nadir --top 3 -o top.csv");
  const Rows top = SplitCsv(Read("top.csv"));
  const Rows again = SplitCsv(Output("predict m.nadir top.csv"));
  ASSERT_EQ(top.size(), 1 + 3 * 2);
  for (size_t k = 1; k < top.size(); ++k) {
    EXPECT_EQ(std::string(kRatings).find(fmt::format("\n{},{},", top[k][1], top[k][2])),
              std::string::npos);
    EXPECT_NEAR(std::stod(top[k][0]), std::stod(again[k][0]), 1e-12);
    EXPECT_GE(std::stod(top[k - (k + 1) % 2][0]), std::stod(top[k][0]));
  }
  Write("users.csv", "user\ndi\nbo\ndi\n");
  const Rows some = SplitCsv(Output("predict m.nadir users.csv --top 1"));
  ASSERT_EQ(some.size(), 3);
  EXPECT_THAT(some[1], ElementsAre(::testing::_, "di", "007", "1", "row"));
  EXPECT_EQ(some[2][2], top[3][2]);
}

TEST_F(Recommender, TransformKeepsKnownCellsLabelsAndIgnoredColumns) {
  Write("holes.csv", "name,a,note,b\nann,0.1,hi,\nbo,2,,4\ncy,,lo,6\ndi,,,\n");
  Output("solve complete holes.csv --ignore note --lambda 0.1 -o m.nadir");
  const Rows rows = SplitCsv(Output("transform m.nadir holes.csv"));
  ASSERT_EQ(rows.size(), 5);
  EXPECT_THAT(rows[0], ElementsAre("name", "a", "note", "b"));
  EXPECT_THAT(rows[1], ElementsAre("ann", "0.1", "hi", ::testing::Ne("")));
  Write("pair.csv", "name,column\nann,b\n");
  EXPECT_NEAR(std::stod(SplitCsv(Output("predict m.nadir pair.csv"))[1][0]), std::stod(rows[1][3]),
              1e-12);
  Output("transform m.nadir holes.csv -o filled.npy");
  EXPECT_THAT(Read("filled.npy"), AllOf(StartsWith("\x93NUMPY"), HasSubstr("(4, 2)")));
  Output("export m.nadir --to out --format csv");
  EXPECT_EQ(Read("out/row_ids.csv"), "row_id\nann\nbo\ncy\ndi\n");
  EXPECT_EQ(Read("out/column_ids.csv"), "column_id\na\nb\n");
}

TEST_F(Recommender, TheReportAndThePictureShowTheChoiceOfLambda) {
  EXPECT_THAT(Output("solve complete ratings.csv -o m.nadir"),
              AllOf(HasSubstr("held out"), HasSubstr("baseline-rmse")));
  EXPECT_THAT(Output("plot m.nadir -o -"), HasSubstr("Held-out RMSE"));
  EXPECT_THAT(Output("plot m.nadir --kind spectrum -o -"), HasSubstr("Singular value"));
}

TEST_F(Recommender, AServerGetsNoUnusedColumnAndReturnsAModelThatVerifies) {
  Process server(
      fmt::format("exec '{}' --listen 127.0.0.1:0 --store store --workers 1", NADIR_SERVER_PROGRAM),
      root_);
  server_ = server.Await(R"(listening on ([0-9.]+:[0-9]+)\s)");
  ASSERT_NE(server_, "");
  const std::string submit = "submit complete ratings.csv --key k";
  const std::string job = Output(submit);
  std::string other = kRatings;
  other[other.size() - 2] = '9';
  Write("ratings.csv", other);
  EXPECT_EQ(Output(submit), job);
  Output("wait " + Lines(job).at(0) + " -o m.nadir");
  Output("verify m.nadir ratings.csv");
}

}  // namespace
}  // namespace nadir::testing
