// The graphical lasso's report, edge list and pictures.
#include <fmt/format.h>

#include "tests/client/cli/fixture.h"
#include "tests/plot/reader/picture.h"

namespace nadir::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

using Graph = CommandTest;

// At lambda 0.2 the dual is [1.2 0.4; 0.4 1.2] beside 1.2, so the partial correlation is 1/3.
TEST_F(Graph, ACovarianceWithRowNamesGivesNamedEdges) {
  for (const char* header : {",=a,<b>,c\n", "variable,=a,<b>,c\n", ""}) {
    Write("s.csv", fmt::format("{}=a,1,0.6,0.1\n<b>,0.6,1,0\nc,0.1,0,1\n", header));
    EXPECT_THAT(Output("solve graphical-lasso s.csv --covariance --lambda 0.2 -o m.nadir"),
                HasSubstr("1 edge, 2 connected components"));
    Output("export m.nadir --to out");
    const Rows edges = SplitCsv(Read("out/edges.csv"));
    ASSERT_EQ(edges.size(), 2);
    EXPECT_THAT(edges[0], ElementsAre("from", "to", "partial_correlation", "precision"));
    EXPECT_EQ(edges[1][0] + edges[1][1], "'=a<b>");
    EXPECT_NEAR(std::stod(edges[1][2]), 1.0 / 3, 1e-4);
    EXPECT_THAT(plot::Picture(Output("plot m.nadir -o -")).Texts(),
                IsSupersetOf({"=a", "<b>", "c"}));
    Output("verify m.nadir s.csv");
  }
}

TEST_F(Graph, NamesComeFromSolvePlotOrExport) {
  Write("x.txt", "1.5 2.1 0.3\n2.5 2.9 0.1\n3.5 4.2 0.4\n0.5 1.1 0.2\n4.5 4.9 0.1\n2.2 3.1 0.6\n");
  const std::string solve = "solve graphical-lasso x.txt -o m.nadir ";
  EXPECT_THAT(Refusal(solve + "--names a,b"), HasSubstr("2 names for 3 variables"));
  Output(solve + "--names ant,bee,cat --path 5 --cv 2");
  EXPECT_THAT(Output("show m.nadir --lambda 0.1"), HasSubstr("bee"));
  const auto texts = [&](const std::string& options) {
    return plot::Picture(Output("plot m.nadir -o - " + options)).Texts();
  };
  EXPECT_THAT(texts(""), IsSupersetOf({"ant", "bee", "cat"}));
  EXPECT_THAT(texts("--names p,q,r --kind path"), Contains("p – q"));
  EXPECT_THAT(texts("--kind cv"), Contains("Edges"));
  EXPECT_THAT(texts("--lambda 5"), Contains(HasSubstr("no edge")));
  EXPECT_THAT(Refusal("plot m.nadir -o m.svg --names p,p,r"), HasSubstr("twice"));
  Output("export m.nadir --to out --format csv --names p,q,r --lambda 0.1");
  EXPECT_THAT(SplitCsv(Read("out/precision.csv"))[0], ElementsAre("p", "q", "r"));
  EXPECT_THAT(Read("out/edges.csv"), HasSubstr("\np,q,0."));
}

}  // namespace
}  // namespace nadir::testing
