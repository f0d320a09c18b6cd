// The catalogue's ranking problem.
#include "core/types/problem_lists.h"

namespace nadir {

ProblemInfo RankingProblem() {
  const OptionNames own = {"target",      "query", "ignore",   "categorical", "missing", "c",
                           "standardize", "cv",    "cv_group", "cv_folds",    "cv_rule"};
  return {.name = "rank",
          .summary = "A linear score that orders the rows of each query",
          .objective = "|w|^2/2 + C sum max(0, 1 - w.(a_i - a_j))^2 over a query's y_i > y_j",
          .family = Family::kRanking,
          .response = ResponseKind::kNumber,
          .options = own + SolverOptionNames(),
          .forms = {Form::kSmooth},
          .tolerance = 1e-4,
          .cv_measure = "ndcg@10",
          .example = "results.csv --target relevance --query search --C 0.01,0.1,1 --cv 5",
          .help = {{"target", "The column of relevance; higher ranks first"},
                   {"c", "The cost of a pair that is out of order (default 1)"},
                   {"standardize", "Scale the columns to unit variance"},
                   {"cv", "Choose C by NDCG@10 in K folds of whole queries"},
                   {"cv_rule", "Use the best C (default), or the least within one standard error"},
                   {"max_iterations", "The most iterations for each C"}}};
}

}  // namespace nadir
