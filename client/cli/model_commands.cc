// The commands that use a saved model: predict, transform, show and verify.
#include <absl/strings/match.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/inputs.h"
#include "client/cli/json.h"
#include "client/cli/layout.h"
#include "client/cli/outputs.h"
#include "client/io/atomic_file.h"
#include "client/io/csv_writer.h"
#include "client/io/npy_writer.h"
#include "core/api/predict.h"
#include "core/api/verify.h"
#include "core/completion/roles.h"
#include "core/prediction/path_point.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

// A file or a pipe gets labels exactly as they are, but a terminal would obey their escapes.
void MakePrintable(Dataset& table) {
  for (Column& column : table.columns) {
    column.name = Printable(column.name);
    if (auto* text = std::get_if<Text>(&column.cells)) {
      std::vector<std::string> levels;
      for (const std::string& level : text->levels) levels.push_back(Printable(level));
      text->levels = table.Own(std::move(levels));
    }
  }
}

// A matrix has no place for text.
void WriteNumbers(const Dataset& table, std::FILE* stream) {
  std::vector<Values> columns;
  std::vector<std::string> left_out;
  for (const Column& column : table.columns) {
    if (const auto* values = std::get_if<Values>(&column.cells)) {
      columns.push_back(*values);
    } else {
      left_out.push_back(column.name);
    }
  }
  if (!left_out.empty()) Tell("Note: the .npy file leaves out the columns " + Listed(left_out));
  WriteNpyHeader(std::array{table.rows, int64_t{std::ssize(columns)}}, stream);
  std::vector<double> numbers(columns.size());
  for (int64_t row = 0; row < table.rows && std::ferror(stream) == 0; ++row) {
    for (size_t j = 0; j < columns.size(); ++j) numbers[j] = At(columns[j], row);
    WriteNpyValues(numbers, stream);
  }
}

absl::Status WriteRows(Dataset table, const std::string& path, bool transform) {
  NADIR_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
  if (transform && absl::EndsWithIgnoreCase(path, ".npy")) {
    WriteNumbers(table, file.stream());
    return file.Commit();
  }
  if (isatty(fileno(file.stream())) != 0) MakePrintable(table);
  // Commit reports a failure, with the file's name.
  WriteCsv(table, file.stream(), /*has_header=*/!HasNoHeader(table)).IgnoreError();
  return file.Commit();
}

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
  if (path != "-" || !arguments.json)
    NADIR_RETURN_IF_ERROR(WriteRows(predictions->table, path, transform));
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
