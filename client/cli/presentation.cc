#include "client/cli/presentation.h"

#include "client/cli/model_charts.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::cli {

std::string Presentation::InWords(const Model& model) const {
  const Encoding& encoding = model.encoding;
  std::string title = model.spec.problem;
  if (IsPenalized(model) && model.spec.linear.penalty) {
    title += fmt::format(" with the {} penalty", *model.spec.linear.penalty);
  }
  title += fmt::format(", {}, {}", Counted(model.summary.rows, "row"),
                       Counted(encoding.features, "feature"));
  if (!encoding.response.empty()) title += fmt::format(", response '{}'", encoding.response);
  if (encoding.labels.size() == 2 && model.MainFit().intercept.size() <= 1) {
    title += fmt::format(" ({} against {})", encoding.labels[1], encoding.labels[0]);
  }
  return title;
}

std::string_view Presentation::GapInWords(const Model& model) const {
  const CertificateKind kind = model.summary.certificate;
  if (kind == CertificateKind::kDualityGap) return "relative duality gap";
  return kind == CertificateKind::kEstimatedGap ? "relative gap, estimated and not proven"
                                                : "relative first-order residual";
}

std::vector<std::string> Presentation::Sections(const Model& model,
                                                const ReportOptions& options) const {
  return {CoefficientSection(model, ShownFit(model, options), options.all),
          PathSection(model, options.all)};
}

std::vector<std::string_view> Presentation::Pictures(const Model& model) const {
  if (model.path.size() == 1) return {"convergence", "path", "cv"};
  if (model.cross_validation) return {"cv", "path", "convergence"};
  return {"path", "cv", "convergence"};
}

absl::StatusOr<std::string> Presentation::Draw(std::string_view kind, const Model& model,
                                               const Arguments& arguments) const {
  if (kind == "convergence") {
    const plot::Against against =
        arguments.against == "time" ? plot::Against::kSeconds : plot::Against::kIterations;
    return Render(ConvergenceFigure(model, against), "Convergence", model, arguments);
  }
  if (kind == "cv") {
    if (model.cross_validation)
      return Render(CrossValidationFigure(model), "Cross-validation", model, arguments);
    return Invalid("--kind cv: {} has no cross-validation curve; solve with --cv K",
                   *arguments.model);
  }
  if (model.path.size() > 1) return Render(PathFigure(model), "Coefficient path", model, arguments);
  return Invalid("--kind path: {} is a single fit; solve with {}", *arguments.model,
                 PathSettings(model).empty() ? "a penalty and no --lambda, or with several"
                                             : "several values of --C");
}

std::string Presentation::Render(plot::Figure figure, std::string title, const Model& model,
                                 const Arguments& arguments) const {
  figure.title = arguments.title.value_or(std::move(title));
  if (!figure.title.empty()) figure.subtitle = InWords(model);
  return plot::RenderSvg(figure);
}

}  // namespace nadir::cli
