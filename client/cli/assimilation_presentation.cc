#include "client/cli/assimilation_presentation.h"

#include <fmt/format.h>

#include "client/cli/assimilation_figures.h"
#include "client/cli/layout.h"
#include "core/types/assimilation.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

using namespace assimilation;

std::string DynamicsInWords(const AssimilationOptions& options) {
  if (options.model == kLorenz96)
    return fmt::format("dt {}, forcing {}", *options.dt, *options.forcing);
  if (options.model == kAdvectionDiffusion) {
    return fmt::format("dt {}, velocity {}, diffusion {}", *options.dt,
                       fmt::join(options.velocity, ","), *options.diffusion);
  }
  return options.model == kCustom ? "a program's own" : options.step_matrix.value_or("a matrix");
}

std::string AssumptionSection(const AssimilationOptions& options) {
  std::string background =
      options.background_sigma
          ? fmt::format("sigma {}", *options.background_sigma)
          : "the covariance of " + options.background_covariance.value_or("the dataset");
  if (options.correlation_length) {
    background += fmt::format(", correlated over {} grid points, with periodic edges",
                              *options.correlation_length);
  }
  TextTable table("<<");
  table.AddRow({"step", DynamicsInWords(options)});
  table.AddRow({"background error", background});
  table.AddRow({"observation error", options.observation_sigma
                                         ? fmt::format("sigma {}", *options.observation_sigma)
                                         : "each row's sigma"});
  table.AddRow({"model error", options.model_sigma
                                   ? fmt::format("sigma {} a step", *options.model_sigma)
                                   : "none (strong constraint)"});
  return "Assumptions\n" + table.Render("  ");
}

std::string MisfitSection(const Model& model) {
  TextTable table("<>>");
  table.AddRow({"", "prior", "analysis"});
  const auto add = [&](const char* name, Term term) {
    table.AddRow({name, fmt::format("{:.6g}", (*model.annex.Find(kTerms))[term]),
                  fmt::format("{:.6g}", (*model.MainFit().annex.Find(kTerms))[term])});
  };
  add("rms misfit to the observations", kRmsMisfit);
  add("observations' term of the objective", kObservationTerm);
  add("background's term", kBackgroundTerm);
  if (model.spec.assimilation.model_sigma) add("model errors' term", kModelTerm);
  return "Misfit\n" + table.Render("  ");
}

std::string StateSection(const Model& model, bool all) {
  constexpr int64_t kShown = 8;
  const Annex& analysis = model.MainFit().annex;
  const int64_t size = analysis.Find(kState)->size();
  const int64_t count = all ? size : std::min(size, kShown);
  TextTable table(">>>>");
  table.AddRow({"index", "prior", "analysis",
                fmt::format("at step {}", analysis.Find(kSeries)->shape[0] - 1)});
  for (int64_t i = 0; i < count; ++i) {
    const auto cell = [i](const Annex& run, const char* name) {
      return fmt::format("{:.6g}", (*run.Find(name))[i]);
    };
    table.AddRow({std::to_string(i), cell(model.annex, kState), cell(analysis, kState),
                  cell(analysis, kFinalState)});
  }
  const std::string rest = fmt::format("  and {} more; --all lists them\n", size - count);
  return "Initial state\n" + table.Render("  ") + (count < size ? rest : "");
}

class AnalysisPresentation final : public Presentation {
 public:
  std::string InWords(const Model& model) const override {
    const Tensor& state = *model.annex.Find(kState);
    return fmt::format("assimilate with {}, {}, {} over {}", *model.spec.assimilation.model,
                       state.shape.size() == 1
                           ? Counted(state.size(), "variable")
                           : fmt::format("a grid of {}", fmt::join(state.shape, " x ")),
                       Counted(model.summary.rows, "observation"),
                       Counted(model.annex.Find(kSeries)->shape[0] - 1, "step"));
  }

  std::vector<std::string> Sections(const Model& model,
                                    const ReportOptions& options) const override {
    return {AssumptionSection(WithDefaults(model.spec.assimilation)), MisfitSection(model),
            StateSection(model, options.all)};
  }

  std::vector<std::string_view> Pictures(const Model& model) const override {
    if (model.annex.Find(kState)->shape.size() == 1) return {"analysis", "convergence"};
    return {"fields", "analysis", "convergence"};
  }

  absl::StatusOr<std::string> Draw(std::string_view kind, const Model& model,
                                   const Arguments& arguments) const override {
    const std::string title = "Prior, analysis and observations";
    if (kind == "analysis") return Render(AnalysisFigure(model), title, model, arguments);
    if (kind != "fields") return Presentation::Draw(kind, model, arguments);
    return FieldsPicture(model, {.title = arguments.title.value_or(title),
                                 .subtitle = arguments.title == "" ? "" : InWords(model)});
  }
};

}  // namespace

const Presentation& AssimilationPresentation() {
  static const AnalysisPresentation kPresentation;
  return kPresentation;
}

}  // namespace nadir::cli
