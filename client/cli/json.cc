#include "client/cli/json.h"

#include <nlohmann/json.hpp>

#include "client/cli/exit_code.h"
#include "client/cli/feature_names.h"
#include "client/cli/image_input.h"
#include "core/prediction/confusion.h"
#include "core/tuning/duels.h"

namespace nadir::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string Line(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

template <class T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json Time(const std::optional<absl::Time>& time) {
  if (!time) return {};
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", *time, absl::UTCTimeZone());
}

template <class Items, class Convert>
Json Array(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json Number(double value) {
  const bool is_whole = std::abs(value) < 0x1p53 && value == std::trunc(value);
  return is_whole ? Json(static_cast<int64_t>(value)) : Json(value);
}

Json OfScore(const Score& score) {
  return {{"source", score.source}, {"measure", score.measure}, {"value", score.value}};
}

// The matrix has a row for each true class.
void AddConfusions(const Annex& annex, std::span<const std::string> labels, Json& json) {
  for (const Confusion& confusion : Confusions(annex, std::ssize(labels))) {
    Json entry = {{"source", confusion.source}, {"labels", labels}};
    for (int64_t actual = 0; actual < confusion.classes(); ++actual) {
      Json& row = entry["matrix"].emplace_back();
      for (int64_t k = 0; k < confusion.classes(); ++k)
        row.push_back(Number(confusion.Count(actual, k)));
      entry["precision"].push_back(confusion.Precision(actual));
      entry["recall"].push_back(confusion.Recall(actual));
    }
    json["confusion"].push_back(std::move(entry));
  }
}

bool HasCoefficients(const Fit& fit) {
  return !fit.intercept.empty() && !fit.quantities.contains("support_vectors");
}

void AddQuantities(const Fit& fit, Json& json) {
  for (const auto& [name, value] : fit.quantities) json.emplace(name, Number(value));
}

Json OfPathPoint(const Fit& fit) {
  Json json = {{"lambda", fit.lambda}};
  if (HasCoefficients(fit)) json["nonzeros"] = fit.indices.size();
  json.update({{"objective", fit.objective}, {"gap", fit.gap}, {"iterations", fit.iterations}});
  AddQuantities(fit, json);
  return json;
}

Json OfCurve(const Model& model) {
  const CrossValidation& curve = *model.cross_validation;
  Json json = {{"folds", curve.folds},
               {"measure", curve.measure},
               {"best_lambda", model.path[curve.best].lambda},
               {"one_standard_error_lambda", model.path[curve.one_standard_error].lambda},
               {"lambda", Array(model.path, [](const Fit& fit) { return fit.lambda; })},
               {"mean", curve.mean},
               {"standard_error", curve.standard_error}};
  for (const std::string& name : PathSettings(model)) {
    json[name] = Array(model.path, [&](const Fit& fit) { return Quantity(fit, name); });
    json["best_" + name] = json[name][curve.best];
    json["one_standard_error_" + name] = json[name][curve.one_standard_error];
  }
  return json;
}

Json OfFit(const Model& model, const Fit& fit) {
  const Encoding& encoding = model.encoding;
  const FeatureNames feature_name(encoding);
  Json coefficients = Json::array();
  for (size_t k = 0; k < fit.indices.size(); ++k) {
    Json entry = {{"name", feature_name(fit.indices[k] % encoding.features)},
                  {"value", fit.values[k]}};
    if (fit.intercept.size() > 1) {
      entry["class"] = OutputName(model, fit.indices[k] / encoding.features);
    }
    coefficients.push_back(std::move(entry));
  }
  return {{"lambda", fit.lambda},
          {"intercept", fit.intercept},
          {"coefficients", std::move(coefficients)}};
}

Json OfJob(const Job& job) {
  Json json = {{"job", job.id},
               {"state", Name(job.state)},
               {"problem", job.spec.problem},
               {"dataset", job.dataset},
               {"key", job.key},
               {"priority", job.priority},
               {"attempts", job.attempts},
               {"created", Time(job.created)},
               {"started", Time(job.started)},
               {"finished", Time(job.finished)}};
  if (job.summary) {
    json["status"] = Name(job.summary->status);
    json["objective"] = job.summary->objective;
    json["gap"] = job.summary->gap;
  }
  if (!job.error.ok()) json["error"] = Explain(job.error);
  return json;
}

Json OfDataset(const DatasetInfo& dataset) {
  return {{"id", dataset.id},
          {"name", dataset.name},
          {"rows", dataset.rows},
          {"columns", dataset.columns},
          {"bytes", dataset.bytes},
          {"sha256", dataset.sha256},
          {"created", Time(dataset.created)},
          {"temporary", dataset.temporary}};
}

Json OfColumn(const ColumnProfile& column) {
  Json json = {{"name", column.name},
               {"type", column.is_text ? "text" : "number"},
               {"missing", column.missing},
               {"remark", column.remark}};
  if (column.is_text) {
    json["levels"] = column.levels;
  } else {
    json["minimum"] = column.minimum;
    json["mean"] = column.mean;
    json["maximum"] = column.maximum;
  }
  return json;
}

Json OfTrial(const Trial& trial) {
  Json json = {{"algorithm", trial.algorithm()}, {"status", trial.Status()}};
  for (const char* key : {"seconds", "iterations", "objective", "certificate", "gap", "lambdas"}) {
    json[key] = nullptr;
  }
  json["notes"] = Json::array();
  if (!trial.error.ok()) json["error"] = Explain(trial.error);
  if (const std::optional<Summary>& summary = trial.summary) {
    json.update({{"seconds", summary->solve_seconds},
                 {"iterations", summary->iterations},
                 {"objective", summary->objective},
                 {"certificate", Name(summary->certificate)},
                 {"gap", summary->gap},
                 {"lambdas", trial.path.size()},
                 {"notes", summary->notes}});
    if (summary->violation) json["violation"] = *summary->violation;
  }
  return json;
}

Json OfProblem(const ProblemInfo& problem) {
  const auto flag = [](std::string_view name) { return FindOption(name)->Flag(); };
  return {{"name", problem.name},
          {"summary", problem.summary},
          {"objective", problem.objective},
          {"penalties", problem.penalties},
          {"options", Array(problem.options, flag)},
          {"algorithms", problem.algorithms}};
}

}  // namespace

std::string ReportJson(const Model& model, const ReportOptions& options) {
  const Summary& summary = model.summary;
  Json json = {{"job", model.job},
               {"problem", model.spec.problem},
               {"algorithm", summary.algorithm},
               {"status", Name(summary.status)},
               {"objective", summary.objective},
               {"certificate", Name(summary.certificate)},
               {"gap", summary.gap},
               {"iterations", summary.iterations},
               {"notes", summary.notes}};
  json["seconds"] = {{"read", options.read_seconds},
                     {"solve", summary.solve_seconds},
                     {"total", options.total_seconds.value_or(summary.solve_seconds)}};
  if (summary.violation) json["violation"] = *summary.violation;
  if (options.model_path) json["model"] = *options.model_path;
  json["rows"] = summary.rows;
  if (model.encoding.features > 0) json["features"] = model.encoding.features;
  if (!model.encoding.labels.empty()) json["labels"] = model.encoding.labels;
  if (IsPenalized(model)) json["lambda"] = model.MainFit().lambda;
  const bool has_coefficients = HasCoefficients(model.MainFit());
  if (has_coefficients) json["nonzeros"] = model.MainFit().indices.size();
  AddQuantities(model.MainFit(), json);
  json["scores"] = Array(model.scores, OfScore);
  AddConfusions(model.annex, model.encoding.labels, json);
  if (model.cross_validation) json["cross_validation"] = OfCurve(model);
  if (options.all) json["path"] = Array(model.path, OfPathPoint);
  if (has_coefficients && (options.all || options.lambda || options.position))
    json["fit"] = OfFit(model, ShownFit(model, options));
  return Line(json);
}

std::string FailureJson(const std::string& job, const std::string& problem,
                        const absl::Status& error) {
  Json json = {{"job", job.empty() ? Json() : Json(job)},
               {"problem", problem.empty() ? Json() : Json(problem)},
               {"status", absl::IsCancelled(error) ? "cancelled" : "failed"},
               {"error", Explain(error)},
               {"notes", Json::array()}};
  for (const char* key : {"algorithm", "objective", "certificate", "gap", "iterations"}) {
    json[key] = nullptr;
  }
  for (const char* key : {"read", "solve", "total"}) json["seconds"][key] = nullptr;
  return Line(json);
}

std::string ComparisonJson(const Comparison& comparison,
                           const std::optional<std::string>& picture) {
  return Line({{"problem", comparison.spec.problem},
               {"tolerance", comparison.Tolerance()},
               {"time_limit", *comparison.spec.solver.time_limit},
               {"auto", OrNull(comparison.automatic)},
               {"results", Array(comparison.trials, OfTrial)},
               {"notes", comparison.notes},
               {"plot", OrNull(picture)}});
}

std::string EventJson(const JobEvent& event) {
  const Progress& progress = event.progress;
  return Line({{"sequence", event.sequence},
               {"state", Name(event.state)},
               {"stage", progress.stage},
               {"fraction", progress.fraction},
               {"iteration", progress.iteration},
               {"seconds", progress.seconds},
               {"objective", OrNull(progress.objective)},
               {"gap", OrNull(progress.gap)},
               {"score", progress.score ? OfScore(*progress.score) : Json()}});
}

std::string JobJson(const Job& job) { return Line(OfJob(job)); }
std::string JobsJson(std::span<const Job> jobs) { return Line(Array(jobs, OfJob)); }
std::string DatasetJson(const DatasetInfo& dataset) { return Line(OfDataset(dataset)); }

std::string DatasetsJson(std::span<const DatasetInfo> datasets) {
  return Line(Array(datasets, OfDataset));
}

std::string ScoresJson(const Model& model, const Predictions& predictions) {
  Json json = {{"rows", predictions.table.rows},
               {"scores", Array(predictions.scores, OfScore)},
               {"notes", predictions.notes}};
  AddConfusions(predictions.annex, model.encoding.labels, json);
  return Line(json);
}

std::string VerificationJson(const Verification& verification) {
  return Line({{"holds", verification.holds},
               {"objective", verification.objective},
               {"gap", verification.gap},
               {"violation", OrNull(verification.violation)},
               {"discrepancy", verification.discrepancy}});
}

std::string InspectionJson(const Input& input, std::span<const ColumnProfile> columns) {
  Json json = {{"format", input.description},
               {"rows", input.dataset.rows},
               {"matrix_columns", input.dataset.MatrixColumns()},
               {"response", input.dataset.response},
               {"columns", Array(columns, OfColumn)},
               {"notes", input.notes}};
  if (IsImage(input.dataset)) {
    const auto [shape, traits] = *LayoutOf(input.dataset);
    json["image"] = {{"width", shape.width},
                     {"height", shape.height},
                     {"channels", shape.channels},
                     {"alpha", traits.alpha.has_value()},
                     {"bits", OrNull(traits.depth)},
                     {"orientation", traits.orientation.value_or(1)},
                     {"color_profile_bytes", traits.color_profile.size()}};
  }
  return Line(json);
}

std::string ProblemsJson(std::span<const ProblemInfo> problems) {
  return Line(Array(problems, OfProblem));
}

}  // namespace nadir::cli
