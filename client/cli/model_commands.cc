// The commands that use a saved model: predict, transform, show and verify.
#include <cstdio>

#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/inputs.h"
#include "client/cli/json.h"
#include "client/cli/layout.h"
#include "client/cli/outputs.h"
#include "client/cli/row_files.h"
#include "client/io/atomic_file.h"
#include "core/api/predict.h"
#include "core/api/verify.h"
#include "core/prediction/path_point.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

absl::Status CheckLambda(const Arguments& arguments) {
  if (arguments.lambda.value_or(0) < 0) return Invalid("--lambda: must be 0 or more");
  return absl::OkStatus();
}

// The fit that --C and --gamma name, if they are given.
absl::StatusOr<std::optional<int64_t>> AskedPosition(const Arguments& arguments,
                                                     const Model& model) {
  if (!arguments.c && !arguments.gamma) return std::nullopt;
  if (arguments.lambda) return Invalid("--lambda: does not go with --C or --gamma; leave it out");
  NADIR_ASSIGN_OR_RETURN(const int64_t position, PositionOf(model, arguments.c, arguments.gamma));
  return position;
}

std::string VerificationText(const Verification& verification, const Summary& summary) {
  TextTable table("<>>");
  table.AddRow({"", "stated", "recomputed"});
  const auto add = [&](const char* name, double stated, double recomputed, int digits) {
    table.AddRow(
        {name, fmt::format("{:.{}g}", stated, digits), fmt::format("{:.{}g}", recomputed, digits)});
  };
  add("objective", summary.objective, verification.objective, 12);
  add("gap", summary.gap, verification.gap, 3);
  if (summary.violation && verification.violation) {
    add("violation", *summary.violation, *verification.violation, 3);
  }
  const std::string verdict =
      verification.holds
          ? fmt::format("The certificate holds. The model's status is {}.", Name(summary.status))
          : "The certificate does not hold for this data: " + Printable(verification.discrepancy);
  return fmt::format("{}\n{}", verdict, table.Render("  "));
}

Outcome Apply(const Arguments& arguments, bool transform) {
  NADIR_RETURN_IF_ERROR(CheckLambda(arguments));
  if (arguments.json && !arguments.score) {
    return Invalid("--json: prints scores, so it needs --score; predictions are always CSV");
  }
  const std::string path = arguments.output.value_or("-");
  NADIR_ASSIGN_OR_RETURN(Model model, LoadModel(*arguments.model));
  NADIR_ASSIGN_OR_RETURN(const std::optional<int64_t> position, AskedPosition(arguments, model));
  if (position) model.chosen = position;
  const bool makes_features =
      transform && FindProblem(model.spec.problem)->family != Family::kLowRank;
  if (arguments.spec.data.target && !makes_features)
    return Invalid("--target: a model of {} keeps every column; leave it out", model.spec.problem);
  NADIR_RETURN_IF_ERROR(CheckOutputPath(path, NamedInputs(arguments)));
  Input input;
  if (arguments.input) {
    NADIR_ASSIGN_OR_RETURN(input, ReadFor(model, arguments));
  }
  NADIR_RETURN_IF_ERROR(CheckOutputPath(path, input.files));

  const absl::StatusOr<Predictions> predictions = Predict(model, input.dataset,
                                                          {.lambda = arguments.lambda,
                                                           .score = arguments.score,
                                                           .threshold = arguments.threshold,
                                                           .top = arguments.top,
                                                           .steps = arguments.steps,
                                                           .transform = transform});
  NADIR_RETURN_IF_ERROR(Blame(arguments.input ? InputSource(arguments).Name() : *arguments.model,
                              predictions.status()));
  for (const std::string& note : predictions->notes) Tell("Note: " + note);
  if (makes_features) {
    NADIR_RETURN_IF_ERROR(WriteFeatures(predictions->table, model, input.dataset, arguments, path));
  } else if (path != "-" || !arguments.json) {
    NADIR_RETURN_IF_ERROR(WriteTable(predictions->table, path));
  }
  if (!arguments.score) return ExitCode::kSuccess;
  if (arguments.json) return Succeed(ScoresJson(model, *predictions));
  std::string scores = "Scores\n" + ScoreTable(predictions->scores);
  const std::string confusion =
      ConfusionSections(predictions->annex, model.encoding.labels, arguments.all);
  if (!confusion.empty()) scores += '\n' + confusion;
  if (path != "-") return Succeed(scores);
  std::fputs(scores.c_str(), stderr);
  return ExitCode::kSuccess;
}

}  // namespace

Outcome RunPredict(const Arguments& arguments) { return Apply(arguments, /*transform=*/false); }

Outcome RunTransform(const Arguments& arguments) { return Apply(arguments, /*transform=*/true); }

Outcome RunShow(const Arguments& arguments) {
  NADIR_RETURN_IF_ERROR(CheckLambda(arguments));
  NADIR_RETURN_IF_ERROR(CheckOutputs(arguments, std::nullopt, NamedInputs(arguments)));
  NADIR_ASSIGN_OR_RETURN(const Model model, LoadModel(*arguments.model));
  NADIR_ASSIGN_OR_RETURN(const std::optional<int64_t> position, AskedPosition(arguments, model));
  NADIR_RETURN_IF_ERROR(
      Deliver(arguments, model, {.lambda = arguments.lambda, .position = position}));
  return ExitCode::kSuccess;
}

Outcome RunVerify(const Arguments& arguments) {
  NADIR_ASSIGN_OR_RETURN(const Model model, LoadModel(*arguments.model));
  NADIR_ASSIGN_OR_RETURN(const Input input, ReadFor(model, arguments));
  const absl::StatusOr<Verification> verification = Verify(model, input.dataset);
  NADIR_RETURN_IF_ERROR(Blame(InputSource(arguments).Name(), verification.status()));
  NADIR_RETURN_IF_ERROR(Print(arguments.json ? VerificationJson(*verification)
                                             : VerificationText(*verification, model.summary)));
  return verification->holds ? ExitCode::kSuccess : ExitCode::kFailure;
}

}  // namespace nadir::cli
