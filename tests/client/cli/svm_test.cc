// SVMs, thresholds and confusion matrices through the command.
#include "tests/client/cli/fixture.h"

namespace nadir::testing {
namespace {

using ::testing::HasSubstr;

// At a large C, the boundary between these classes is x = 2.
constexpr const char* kMail = "x,y\n0,ham\n1,ham\n3,spam\n5,spam\n";

TEST_F(CommandTest, SvmReportsConfusionAndPredictsAtAThreshold) {
  Write("mail.csv", kMail);
  Write("new.csv", "x,y\n0,ham\n2.5,ham\n4,spam\n");
  const Json report =
      JsonOf("solve svm mail.csv --target y --C 100 --tol 1e-9 --test new.csv -o m --json");
  EXPECT_EQ(report["C"], 100);
  EXPECT_EQ(report["confusion"][0]["matrix"], Json::parse("[[2,0],[0,2]]"));
  EXPECT_EQ(report["confusion"][1], Json::parse(R"({"source": "test", "labels": ["ham", "spam"],
      "matrix": [[1,1],[0,1]], "precision": [1, 0.5], "recall": [0.5, 1]})"));
  EXPECT_THAT(Output("show m"), HasSubstr("Confusion on the test data"));
  const Rows rows = SplitCsv(Output("predict m new.csv --threshold 1"));
  EXPECT_EQ(rows[0], (std::vector<std::string>{"prediction", "score"}));
  EXPECT_EQ(rows[2][0], "ham");
  EXPECT_NEAR(std::stod(rows[2][1]), 0.5, 1e-4);
  EXPECT_EQ(ScoreOf(JsonOf("predict m new.csv --threshold 1 --score --json"), "test", "accuracy"),
            1);

  Output("solve logistic mail.csv --target y --penalty l2 --lambda 1 -o l");
  EXPECT_EQ(JsonOf("predict l new.csv --threshold 0.01 --score --json")["confusion"][0]["matrix"],
            Json::parse("[[0,2],[0,1]]"));
  EXPECT_THAT(Refusal("predict l new.csv --threshold 2"), HasSubstr("from 0 to 1"));
}

TEST_F(CommandTest, SvmAsksWhichSettingUnlessTuned) {
  Write("mail.csv", kMail);
  const std::string solve =
      "solve svm mail.csv --target y --kernel rbf --C 10,1 --gamma 0.1,1 -o m";
  EXPECT_THAT(Output(solve), HasSubstr("none is chosen"));
  EXPECT_THAT(Refusal("predict m mail.csv --C 10"), HasSubstr("--gamma one of 0.1, 1"));
  EXPECT_EQ(SplitCsv(Output("predict m mail.csv --C 10 --gamma 1"))[3][0], "spam");
  EXPECT_THAT(Output(solve + " --cv 2"), HasSubstr("of the 4 training rows"));
  EXPECT_EQ(JsonOf("show m --json")["cross_validation"]["gamma"], Json::parse("[0.1,1,0.1,1]"));
  EXPECT_THAT(Output("plot m -o -"), HasSubstr("γ = 0.1"));
  EXPECT_THAT(Output("verify m mail.csv"), HasSubstr("The certificate holds"));
}

TEST_F(CommandTest, KernelSvmReadsNewRowsByTheRulesOfTheOtherModels) {
  Write("levels.csv", "g,x,y\na,0,no\nb,1,no\na,3,yes\nb,5,yes\n");
  Write("coded.csv", "a,b,x,y\n1,0,0,no\n0,1,1,no\n1,0,3,yes\n0,1,5,yes\n");
  Write("new_levels.csv", "x,g\n2,b\n4,c\n,a\n");
  Write("new_coded.csv", "x,b,a\n2,1,0\n4,0.5,0.5\n,0,1\n");
  const std::string solve = " --target y --kernel rbf --missing drop -o m";
  Output("solve svm coded.csv" + solve);
  const Rows wanted = SplitCsv(Output("predict m new_coded.csv"));
  EXPECT_EQ(wanted[3][0], "");
  Output("solve svm levels.csv" + solve);
  EXPECT_EQ(SplitCsv(Output("predict m new_levels.csv")), wanted);

  Write("rows.svm", "-1 1:1\n-1 2:1\n+1 1:3 2:2\n+1 2:4\n");
  Write("narrow.svm", "+1 1:2\n");
  Write("wide.svm", "+1 0:5 1:2 9:7\n");
  Output("solve svm rows.svm --kernel rbf -o m");
  EXPECT_EQ(Output("predict m wide.svm"), Output("predict m narrow.svm"));
}

using Rank = CommandTest;

// As doubles, the two ids are equal.
TEST_F(Rank, KeepsLongQueryIdsApartAndScoresWithoutRowsThatLackOne) {
  Write("hits.csv",
        "qid,y,a\n9007199254740993,1,1\n9007199254740992,1,9\n9007199254740993,0,0.5\n,2,0\n");
  for (const std::string query : {"", " --query qid"}) {
    Output("solve rank hits.csv --target y --missing drop -o m.nadir" + query);
    Output("verify m.nadir hits.csv");
    EXPECT_EQ(ScoreOf(JsonOf("predict m.nadir hits.csv --score"), "test", "queries"), 2);
  }
}

}  // namespace
}  // namespace nadir::testing
