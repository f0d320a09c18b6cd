#include "client/cli/svm_presentation.h"

#include <fmt/core.h>

#include "client/cli/layout.h"
#include "core/tuning/duels.h"
#include "core/types/catalogue.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

bool UsesKernel(const Model& model) { return model.spec.svm.kernel.value_or("linear") != "linear"; }

std::string KernelInWords(const SvmOptions& svm) {
  if (svm.kernel == "rbf") return "RBF kernel";
  if (svm.kernel != "poly") return "linear";
  return fmt::format("polynomial kernel of degree {} with coef0 {:g}", svm.degree.value_or(3),
                     svm.coef0.value_or(0));
}

std::string MachineSection(const Model& model, const Fit& fit) {
  const Spec& spec = model.spec;
  std::string kind = KernelInWords(spec.svm) + ", ";
  kind += spec.svm.hard_margin ? "hard margin" : (spec.svm.squared ? "squared hinge" : "hinge");
  if (PenaltyName(spec) == "l1") kind += ", L1 penalty";
  if (spec.linear.no_intercept) kind += ", no intercept";
  if (spec.svm.standardize) kind += ", standardised columns";
  TextTable table("<<");
  table.AddRow({"kind", kind});
  const Duels duels(model);
  if (duels.size() > 1) {
    table.AddRow(
        {"classes",
         fmt::format("{}, {}: the objective is the sum over {} two-class models", duels.classes(),
                     duels.is_pairwise() ? "one-vs-one" : "one-vs-rest", duels.size())});
  }
  if (const double margin = Quantity(fit, "margin"); margin > 0) {
    table.AddRow({"margin", fmt::format("{:.6g} from the boundary to the nearest row{}", margin,
                                        duels.size() > 1 ? ", in the narrowest model" : "")});
  }
  if (UsesKernel(model)) {
    if (duels.size() == 1 && !spec.linear.no_intercept)
      table.AddRow({"intercept", fmt::format("{:.7g}", fit.intercept[0])});
    table.AddRow({"support vectors", SizeOf(fit)});
    table.AddRow(
        {"stored", fmt::format("the model holds {} of the {}: share it as you would the data",
                               model.annex.Find("support")->size(),
                               Counted(model.summary.rows, "training row"))});
  }
  const bool is_placed = model.path.size() > 1 && !PathSettings(model).empty();
  return fmt::format("Machine{}\n{}", is_placed ? " at " + PlaceOnPath(fit) : "",
                     table.Render("  "));
}

class Machines final : public Presentation {
 public:
  std::vector<std::string> Sections(const Model& model,
                                    const ReportOptions& options) const override {
    const Fit& fit = ShownFit(model, options);
    const bool has_coefficients =
        !UsesKernel(model) && model.summary.status != SolveStatus::kInfeasible;
    return {MachineSection(model, fit),
            has_coefficients ? CoefficientSection(model, fit, options.all) : "",
            PathSection(model, options.all)};
  }

  std::vector<std::string_view> Pictures(const Model& model) const override {
    std::vector<std::string_view> kinds = Presentation::Pictures(model);
    if (!UsesKernel(model)) return kinds;
    if (model.cross_validation && model.path.size() > 1) return {"cv", "convergence"};
    return {"convergence", "cv"};
  }
};

}  // namespace

const Presentation& SvmPresentation() {
  static const Machines kMachines;
  return kMachines;
}

}  // namespace nadir::cli
