#include <utf8cpp/utf8.h>

#include "proto/translate.h"

namespace nadir {
namespace {

void Fill(const Encoding& encoding, v1::Encoding& message) {
  message.set_kind(ToProtoEnum<v1::InputKind>(encoding.kind));
  message.set_features(encoding.features);
  for (const ColumnEncoding& column : encoding.columns) {
    v1::Encoding::Column& entry = *message.add_columns();
    entry.set_name(column.name);
    Assign(column.levels, entry.mutable_levels());
    entry.set_drops_first_level(column.drops_first_level);
    Assign(column.means, entry.mutable_means());
  }
  message.set_first_index(encoding.first_index);
  Assign(encoding.markers, message.mutable_markers());
  Assign(encoding.alleles, message.mutable_alleles());
  Assign(encoding.marker_means, message.mutable_marker_means());
  message.set_response(encoding.response);
  Assign(encoding.labels, message.mutable_labels());
}

Encoding Read(const v1::Encoding& message) {
  Encoding encoding{.kind = FromProtoEnum(message.kind(), v1::InputKind_MAX, InputKind::kTable),
                    .features = message.features(),
                    .first_index = message.first_index(),
                    .markers = ToVector(message.markers()),
                    .alleles = ToVector(message.alleles()),
                    .marker_means = ToVector(message.marker_means()),
                    .response = message.response(),
                    .labels = ToVector(message.labels())};
  for (const v1::Encoding::Column& column : message.columns()) {
    encoding.columns.push_back({column.name(), ToVector(column.levels()),
                                column.drops_first_level(), ToVector(column.means())});
  }
  return encoding;
}

void Fill(const CrossValidation& curve, v1::CrossValidation& message) {
  message.set_folds(curve.folds);
  message.set_measure(curve.measure);
  Assign(curve.mean, message.mutable_mean());
  Assign(curve.standard_error, message.mutable_standard_error());
  message.set_best(curve.best);
  message.set_one_standard_error(curve.one_standard_error);
}

CrossValidation Read(const v1::CrossValidation& message) {
  return {.folds = message.folds(),
          .measure = message.measure(),
          .mean = ToVector(message.mean()),
          .standard_error = ToVector(message.standard_error()),
          .best = message.best(),
          .one_standard_error = message.one_standard_error()};
}

void Fill(const TracePoint& point, v1::TracePoint& message) {
  message.set_iteration(point.iteration);
  message.set_seconds(point.seconds);
  message.set_objective(point.objective);
  if (point.gap) message.set_gap(*point.gap);
}

TracePoint Read(const v1::TracePoint& message) {
  TracePoint point{message.iteration(), message.seconds(), message.objective()};
  if (message.has_gap()) point.gap = message.gap();
  return point;
}

}  // namespace

v1::Summary ToProto(const Summary& summary) {
  v1::Summary message;
  message.set_algorithm(summary.algorithm);
  message.set_status(ToProtoEnum<v1::SolveStatus>(summary.status));
  message.set_objective(summary.objective);
  message.set_certificate(ToProtoEnum<v1::Certificate>(summary.certificate));
  message.set_gap(summary.gap);
  if (summary.violation) message.set_violation(*summary.violation);
  message.set_iterations(summary.iterations);
  message.set_solve_seconds(summary.solve_seconds);
  message.set_rows(summary.rows);
  for (const std::string& note : summary.notes) message.add_notes(utf8::replace_invalid(note));
  return message;
}

Summary FromProto(const v1::Summary& message) {
  Summary summary{
      .algorithm = message.algorithm(),
      .status = FromProtoEnum(message.status(), v1::SolveStatus_MAX, SolveStatus::kFailed),
      .objective = message.objective(),
      .certificate =
          FromProtoEnum(message.certificate(), v1::Certificate_MAX, CertificateKind::kEstimatedGap),
      .gap = message.gap(),
      .iterations = message.iterations(),
      .solve_seconds = message.solve_seconds(),
      .rows = message.rows(),
      .notes = ToVector(message.notes())};
  if (message.has_violation()) summary.violation = message.violation();
  return summary;
}

v1::Score ToProto(const Score& score) {
  v1::Score message;
  message.set_source(score.source);
  message.set_measure(score.measure);
  message.set_value(score.value);
  return message;
}

Score FromProto(const v1::Score& message) {
  return {message.source(), message.measure(), message.value()};
}

v1::ModelHeader ToProto(const Model& model) {
  v1::ModelHeader message;
  message.set_job(model.job);
  *message.mutable_spec() = ToProto(model.spec);
  *message.mutable_summary() = ToProto(model.summary);
  Fill(model.encoding, *message.mutable_encoding());
  if (model.chosen) message.set_chosen(*model.chosen);
  if (model.cross_validation) Fill(*model.cross_validation, *message.mutable_cross_validation());
  for (const Score& score : model.scores) *message.add_scores() = ToProto(score);
  for (const TracePoint& point : model.trace) Fill(point, *message.add_trace());
  return message;
}

Model FromProto(const v1::ModelHeader& message) {
  Model model{.job = message.job(),
              .spec = FromProto(message.spec()),
              .summary = FromProto(message.summary()),
              .encoding = Read(message.encoding()),
              .scores = EachFromProto(message.scores())};
  if (message.has_chosen()) model.chosen = message.chosen();
  if (message.has_cross_validation()) model.cross_validation = Read(message.cross_validation());
  for (const v1::TracePoint& point : message.trace()) model.trace.push_back(Read(point));
  return model;
}

v1::Fit ToProto(const Fit& fit) {
  v1::Fit message;
  message.set_lambda(fit.lambda);
  message.set_objective(fit.objective);
  message.set_gap(fit.gap);
  message.set_iterations(fit.iterations);
  Assign(fit.intercept, message.mutable_intercept());
  for (const auto& [name, value] : fit.quantities) {
    v1::Fit::Quantity& entry = *message.add_quantities();
    entry.set_name(name);
    entry.set_value(value);
  }
  return message;
}

Fit FromProto(const v1::Fit& message) {
  Fit fit{.lambda = message.lambda(),
          .objective = message.objective(),
          .gap = message.gap(),
          .iterations = message.iterations(),
          .intercept = ToVector(message.intercept())};
  for (const v1::Fit::Quantity& entry : message.quantities())
    fit.quantities[entry.name()] = entry.value();
  return fit;
}

}  // namespace nadir
