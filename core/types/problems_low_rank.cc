// The catalogue's problems with a nuclear norm and a squared loss or bounds.
#include <absl/algorithm/container.h>

#include "core/types/problem_lists.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// The first of `options` that is set, as its flag, or empty.
std::string FirstSet(const Spec& spec, const OptionNames& options) {
  for (const std::string_view name : options) {
    if (FindOption(name)->IsSet(spec)) return FindOption(name)->Flag();
  }
  return "";
}

std::string BoundsFlag(const Spec& spec) { return FirstSet(spec, {"epsilon", "epsilon_column"}); }

std::string WithheldFromCompletion(const Spec& spec, Form form) {
  if (const std::string bounds = BoundsFlag(spec); !bounds.empty()) {
    return form == Form::kEntryBounds || form == Form::kSplit ? "" : bounds;
  }
  if (form == Form::kEntryBounds) return "a penalty";
  return form == Form::kFactors ? "" : FirstSet(spec, {"rank"});
}

absl::Status CheckCompletion(const Spec& spec) {
  if (spec.recovery.epsilon && spec.matrix.epsilon_column) {
    return OptionError("epsilon", "--epsilon-column already gives the tolerances; give only one");
  }
  for (const char* option : {"lambda", "path", "lambda_min_ratio", "holdout", "rank"}) {
    if (BoundsFlag(spec).empty() || !FindOption(option)->IsSet(spec)) continue;
    return OptionError(option,
                       fmt::format("is for the penalised problem, and {} asks for the least "
                                   "nuclear norm within bounds; give only one",
                                   BoundsFlag(spec)));
  }
  if (absl::c_linear_search(spec.linear.lambda, 0.0) && !spec.matrix.rank) {
    return OptionError("lambda",
                       "0 lets the unknown entries be anything; add --rank K, or use --epsilon 0 "
                       "for exact completion");
  }
  if (spec.matrix.no_center && spec.matrix.offset_shrinkage) {
    return OptionError("offset_shrinkage", "--no-center leaves no offsets; give only one");
  }
  if (const std::string other = FirstSet(
          spec, {"no_standardize", "no_center", "offset_shrinkage", "epsilon", "epsilon_column"});
      spec.svm.standardize && !other.empty()) {
    return OptionError("standardize", fmt::format("does not go with {}; give only one", other));
  }
  return absl::OkStatus();
}

absl::Status CheckLowRank(const Spec& spec) {
  if (spec.matrix.shape.size() != 2) {
    return OptionError("shape",
                       "low-rank needs the unknown matrix's rows and columns: --shape M,N");
  }
  if (spec.linear.lambda.empty() || absl::c_linear_search(spec.linear.lambda, 0.0)) {
    return OptionError("lambda", "low-rank needs the nuclear norm's weight, above 0: --lambda V");
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<ProblemInfo> LowRankProblems() {
  // clang-format off
  return {
      {.name = "complete",
       .summary = "Matrix completion: a recommender from ratings, or a table's holes filled in",
       .objective = "sum over known entries (X_ij - M_ij)^2/2 + lambda |X|_*",
       .family = Family::kLowRank,
       .response = ResponseKind::kNone,
       .options = OptionNames{"rows", "columns", "values", "ignore", "repeats", "no_center",
                              "offset_shrinkage", "standardize", "no_standardize", "lambda", "path",
                              "lambda_min_ratio", "holdout", "rank", "epsilon", "epsilon_column"} +
                  SolverOptionNames(),
       .forms = {Form::kFactors, Form::kEntryBounds, Form::kSplit, Form::kSmoothSplit,
                 Form::kProximal},
       .tolerance = 1e-4,
       .example = "ratings.csv --rows user --columns item --values rating",
       .uses = {"predict", "transform", "lambda", "score", "top"},
       .help = {
           {"rows", "The column of users in a ratings table, or of labels in a table with holes"},
           {"columns", "The column of items in a ratings table"},
           {"values", "The column of ratings"},
           {"offset_shrinkage",
            "An offset is shrunk as if it had this many more entries at the mean (default: "
            "estimated)"},
           {"standardize",
            "Centre and scale each column (default: without --lambda, if their spreads are unlike)"},
           {"no_standardize", "Keep the data's units, whatever the columns' spreads"},
           {"lambda", "The nuclear norm's weights (default: chosen on held-out entries)"},
           {"path", "The most lambdas to try on the held-out entries (default 40)"},
           {"lambda_min_ratio", "The last of them over the first (default 1e-4)"},
           {"rank", "The largest rank allowed; if that binds, the status is stationary"},
           {"epsilon",
            "Find the least nuclear norm within this distance of each known entry; 0 is exact"}},
       .withholds = WithheldFromCompletion,
       .check = CheckCompletion},
      {.name = "low-rank",
       .summary = "A matrix of low rank from linear measurements of it",
       .objective = "|A vec(X) - y|^2/2 + lambda |X|_*",
       .family = Family::kLowRank,
       .response = ResponseKind::kNumber,
       .options = OptionNames{"target", "ignore", "shape", "lambda"} + SolverOptionNames(),
       .forms = {Form::kSplit, Form::kSmoothSplit, Form::kProximal},
       .tolerance = 1e-4,
       .example = "map.npy --y measurements.npy --shape 12,9 --lambda 5",
       .uses = {"predict", "lambda", "score"},
       .help = {{"lambda", "The nuclear norm's weights"}},
       .check = CheckLowRank},
  };
  // clang-format on
}

}  // namespace nadir
