// Validating, solving and verifying an SVM.
#include "core/svm/family.h"

#include <algorithm>
#include <set>

#include "core/api/claims.h"
#include "core/prediction/check_coefficients.h"
#include "core/svm/path.h"
#include "core/svm/support.h"
#include "core/svm/warm_start.h"
#include "core/types/catalogue.h"
#include "core/types/column_names.h"
#include "core/types/status.h"

namespace nadir {
namespace svm {
namespace {

// All that can be refused has been.
struct Request {
  Spec spec;
  Dataset dataset;
  const Model* earlier;  // The model that these rows are a new batch for, or null.
  Examples examples;
  Folds folds;
  Starts starts;
};

absl::StatusOr<Request> ReadRequest(Spec spec, const Dataset& given, const Model* warm_start) {
  const Model* earlier = ModelToContinue(spec, warm_start);
  if (earlier != nullptr && spec.svm.c.empty()) spec.svm.c = earlier->spec.svm.c;
  Dataset dataset = earlier != nullptr ? Respelled(given, ColumnsNamedBy(*earlier)) : given;
  NADIR_ASSIGN_OR_RETURN(Examples examples, ReadExamples(spec, dataset, earlier, earlier));
  NADIR_ASSIGN_OR_RETURN(Folds folds, AssignFolds(spec, dataset, *examples.observations));
  if (HasKernel(spec))
    spec.svm.kernel_gamma = RisingGammas(spec, examples.training.features.columns);
  Starts starts;
  if (warm_start != nullptr) {
    NADIR_ASSIGN_OR_RETURN(starts.points, WarmStarts(*warm_start, spec, examples.training));
  }
  return Request{std::move(spec),     std::move(dataset), earlier,
                 std::move(examples), std::move(folds),   std::move(starts)};
}

std::vector<std::string> NotesOn(const Request& request) {
  const Training& training = request.examples.training;
  std::vector<std::string> notes = request.examples.observations->notes;
  notes.insert(notes.end(), training.notes.begin(), training.notes.end());
  notes.insert(notes.end(), request.folds.notes.begin(), request.folds.notes.end());
  if (request.spec.svm.standardize) return notes;
  const double gamma = RisingGammas(request.spec, training.features.columns).front();
  std::string hint = ScaleHint(training.features, training.rows, training.encoding, gamma);
  if (hint.empty() && request.spec.svm.kernel == "poly")
    hint = PolynomialHint(training.features, training.weights, gamma);
  if (!hint.empty()) notes.push_back(std::move(hint));
  return notes;
}

// About the most that double precision leaves in one of a kernel fit's scores.
double ScoreRounding(const Spec& spec, const Training& training, const Fit& fit) {
  const Kernel kernel = SettingsOf(spec, Setting::Of(fit).gamma).kernel;
  double noise = 0;
  for (Index d = 0; d < training.duels.size(); ++d)
    noise = std::max(noise, 4 * kEpsilon * AsVector(TermsOf(fit, d).coefficients).norm());
  if (kernel.kind == Kernel::kRbf) return noise;
  return noise * kernel.degree * std::pow(LargestBase(kernel, training), kernel.degree);
}

// What rounding may have added to a fit's objective: in storing a standardised linear model in the
// data's units, or in a kernel's scores, which the gap allows for. A stop may leave those in
// floats.
double ObjectiveRounding(const Model& model, const Training& training, const Fit& fit) {
  if (HasKernel(model.spec)) {
    const SolveStatus status = model.summary.status;
    const bool was_stopped = status == SolveStatus::kLimit || status == SolveStatus::kCancelled;
    const double share = ScoreRounding(model.spec, training, fit) + (was_stopped ? 1e-4 : 0);
    return std::min(std::abs(fit.gap), share) * fit.objective;
  }
  const std::vector<double>& centers = training.scaling.centers;
  if (centers.empty() || fit.lambda == 0) return 0;
  double size = 0;
  for (size_t s = 0; s < fit.indices.size(); ++s)
    size += std::abs(fit.values[s] * centers[fit.indices[s] % std::ssize(centers)]);
  return 8 * kEpsilon * size * AsVector(training.weights).sum() / fit.lambda;
}

// Of the model's fits at this gamma.
void Recertify(const Model& model, const Training& training, double gamma,
               std::vector<Recheck>& rechecks) {
  const Index duels = training.duels.size();
  const std::unique_ptr<PreparedRows> prepared =
      PrepareRows(training.features, SettingsOf(model.spec, gamma));
  std::map<size_t, std::vector<Certificate>> found;
  for (Index d = 0; d < duels; ++d) {
    const Duel duel = training.duels[d];
    const std::unique_ptr<BinaryProblem> problem = prepared->Pose(training.Pose(duel));
    for (size_t k = 0; k < model.path.size(); ++k) {
      const Fit& fit = model.path[k];
      if (Setting::Of(fit).gamma != gamma) continue;
      const Point point = PointOf(model.spec, training, fit, d);
      found[k].push_back(IsEmpty(point) && fit.lambda == 0 && !HasEnded(fit, d)
                             ? EmptyCertificate(training, duel, 0)
                             : problem->Certify(point, fit.lambda));
    }
  }
  for (const auto& [k, parts] : found) {
    const double rounding = ObjectiveRounding(model, training, model.path[k]);
    rechecks[k] = {Combined(parts), rounding,
                   rounding > 0 ? rounding / model.path[k].objective : 0};
  }
}

}  // namespace
}  // namespace svm

absl::Status SvmFamily::Validate(const Spec& spec, const Dataset& dataset,
                                 const Model* warm_start) const {
  return svm::ReadRequest(spec, dataset, warm_start).status();
}

absl::StatusOr<Model> SvmFamily::Solve(const Spec& spec, const Dataset& dataset,
                                       const Monitor& monitor) const {
  NADIR_ASSIGN_OR_RETURN(svm::Request request,
                         svm::ReadRequest(spec, dataset, monitor.hooks().warm_start));
  svm::Training& training = request.examples.training;
  if (monitor.hooks().fold_task != nullptr) {
    const svm::SvmFolds solve{request.spec, request.dataset, request.examples, request.folds};
    return SolveFoldTask(request.spec, request.folds, solve, monitor);
  }
  if (const Model* checkpoint = monitor.resume();
      checkpoint != nullptr && !svm::WarmStarts(*checkpoint, spec, training).ok()) {
    return Invalid("the checkpoint is not one of this problem and data");
  }
  Model model{.spec = request.spec,
              .summary = {.rows = std::ssize(training.rows), .notes = svm::NotesOn(request)},
              .encoding = training.encoding};
  training.scaling.Store(model.annex);
  if (svm::LearnsOnline(request.spec, training.duels)) {
    request.starts.states = svm::BeginBatch(request.earlier, training, model);
    svm::WeighBatch(model, training);
  }
  NADIR_RETURN_IF_ERROR(svm::SolvePath(request.dataset, request.examples, request.folds,
                                       request.starts, monitor, model));
  return model;
}

absl::Status SvmFamily::Check(const Model& model) const {
  NADIR_RETURN_IF_ERROR(Require(CheckSpec(model.spec).ok(), "its options are impossible"));
  NADIR_RETURN_IF_ERROR(CheckEncoding(model));
  NADIR_RETURN_IF_ERROR(CheckCoefficients(model, Duels(model).size()));
  const bool has_kernel = svm::HasKernel(model.spec);
  for (const Fit& fit : model.path) {
    NADIR_RETURN_IF_ERROR(svm::CheckFit(fit));
    const svm::Setting setting = svm::Setting::Of(fit);
    NADIR_RETURN_IF_ERROR(Require(
        setting.c > 0 && fit.lambda == setting.lambda() &&
            (fit.lambda == 0) == model.spec.svm.hard_margin &&
            (has_kernel ? setting.gamma > 0 && std::isfinite(setting.gamma) : setting.gamma == 0),
        "a fit lacks its C or its gamma"));
  }
  for (const char* name : {"centers", "scales"}) {
    const Tensor* array = model.annex.Find(name);
    NADIR_RETURN_IF_ERROR(Require(
        !model.spec.svm.standardize ||
            (array != nullptr && std::ssize(array->As<double>()) == model.encoding.features &&
             array->IsFinite()),
        "a column lacks its centre or its scale"));
  }
  NADIR_RETURN_IF_ERROR(Require(
      std::ranges::all_of(svm::Scaling::Of(model).scales, [](double scale) { return scale > 0; }),
      "a column's scale is not positive"));
  return has_kernel ? svm::CheckSupport(model) : absl::OkStatus();
}

absl::StatusOr<Verification> SvmFamily::Verify(const Model& model, const Dataset& dataset) const {
  const Model* continued = svm::IfContinued(model);
  const bool has_kernel = svm::HasKernel(model.spec);
  NADIR_ASSIGN_OR_RETURN(
      svm::Examples examples,
      svm::ReadExamples(model.spec, dataset, continued, has_kernel ? &model : continued));
  svm::Training& training = examples.training;
  NADIR_RETURN_IF_ERROR(CheckSameColumns(training.encoding, model));
  svm::WeighBatch(model, training);
  std::set<double> gammas;
  for (const Fit& fit : model.path) gammas.insert(svm::Setting::Of(fit).gamma);
  std::vector<Recheck> rechecks(model.path.size());
  for (const double gamma : gammas) svm::Recertify(model, training, gamma, rechecks);
  Verification verification = JudgeClaims(model, rechecks);
  if (!has_kernel) return verification;
  if (const std::optional<Index> row = svm::FirstForeign(svm::LoadSupport(model), training)) {
    verification.holds = false;
    verification.discrepancy = fmt::format(
        "row {} is not the support vector that the model has for it; give the training rows in "
        "their order",
        *row + 1);
  }
  return verification;
}

const FamilySolver& SvmSolver() {
  static const SvmFamily kSolver;
  return kSolver;
}

}  // namespace nadir
