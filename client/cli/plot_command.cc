// `nadir plot`: a picture of a saved model.
#include "client/cli/commands.h"
#include "client/cli/inputs.h"
#include "client/cli/model_charts.h"
#include "client/cli/picture_file.h"
#include "client/cli/report.h"
#include "core/types/status.h"

namespace nadir::cli {
namespace {

std::string SuitableKind(const Arguments& arguments, const Model& model) {
  if (arguments.against || model.path.size() == 1) return "convergence";
  return model.cross_validation ? "cv" : "path";
}

plot::Figure Titled(plot::Figure figure, std::string title) {
  figure.title = std::move(title);
  return figure;
}

absl::StatusOr<plot::Figure> Draw(const Arguments& arguments, const Model& model) {
  const std::string kind = arguments.kind.value_or(SuitableKind(arguments, model));
  if (kind == "convergence") {
    const plot::Against against =
        arguments.against == "time" ? plot::Against::kSeconds : plot::Against::kIterations;
    return Titled(ConvergenceFigure(model, against), "Convergence");
  }
  if (arguments.against) return Invalid("--against: goes with --kind convergence only");
  if (kind == "cv") {
    if (model.cross_validation) return Titled(CrossValidationFigure(model), "Cross-validation");
    return Invalid("--kind cv: {} has no cross-validation curve; solve with --cv K",
                   *arguments.model);
  }
  if (model.path.size() > 1) return Titled(PathFigure(model), "Coefficient path");
  return Invalid(
      "--kind path: {} is a single fit; solve with a penalty and no --lambda, or with several",
      *arguments.model);
}

}  // namespace

Outcome RunPlot(const Arguments& arguments) {
  NADIR_RETURN_IF_ERROR(CheckPicturePath("-o", *arguments.output, NamedInputs(arguments)));
  NADIR_ASSIGN_OR_RETURN(const Model model, LoadModel(*arguments.model));
  NADIR_ASSIGN_OR_RETURN(plot::Figure figure, Draw(arguments, model));
  figure.title = arguments.title.value_or(figure.title);
  if (!figure.title.empty()) figure.subtitle = ProblemInWords(model);
  NADIR_RETURN_IF_ERROR(SavePicture(*arguments.output, plot::RenderSvg(figure)));
  return ExitCode::kSuccess;
}

}  // namespace nadir::cli
