#include "core/linear/instance.h"

#include <algorithm>

#include "core/encoding/known.h"
#include "core/encoding/remarks.h"
#include "core/losses/weighted_quantile.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

bool IsLinearModel(const Spec& spec) {
  return FindProblem(spec.problem)->family == Family::kLinearModel;
}

bool PenalizesNothing(const Spec& spec) { return IsLinearModel(spec) && FirstLambda(spec) == 0; }

// One of the model's arrays by feature, for the features of `encoding`. A new one gets 0.
std::vector<double> Inherited(const Model* earlier, std::string_view name,
                              const Encoding& encoding) {
  if (earlier == nullptr) return {};
  const std::vector<int64_t> places = FeaturePlaces(earlier->encoding, encoding);
  const std::span<const double> stored = StoredArray(earlier->state, name, std::ssize(places));
  std::vector<double> values(encoding.features);
  for (size_t j = 0; j < stored.size(); ++j) {
    if (places[j] >= 0) values[places[j]] = stored[j];
  }
  return values;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Instance>> Instance::Make(const Spec& spec, const Dataset& dataset,
                                                         const Observations& observations,
                                                         std::span<const double> weights,
                                                         MatrixCheck check, const Model* earlier) {
  NADIR_ASSIGN_OR_RETURN(EncodedData encoded, Encode(spec, dataset, observations, weights,
                                                     PenalizesNothing(spec), check));
  Vector scaled = AsVector(weights);
  if (IsLinearModel(spec)) {
    scaled /= scaled.maxCoeff();
    scaled /= scaled.sum();
  }
  const std::vector<double> centers = Inherited(earlier, kCenters, encoded.encoding);
  const std::vector<double> scales = Inherited(earlier, kScales, encoded.encoding);
  const Standardization how{.center = IsLinearModel(spec) && !spec.linear.no_intercept,
                            .scale = IsLinearModel(spec) && !spec.linear.no_standardize,
                            .centers = centers,
                            .scales = scales};
  std::unique_ptr<Instance> instance(
      new Instance(spec, observations, std::move(encoded), std::move(scaled), how));
  if (const std::optional<Index> column = instance->design_.FirstNotFinite()) {
    if (check == MatrixCheck::kAssumeFinite) return absl::OutOfRangeError("not finite");
    return Invalid("{}", TooLargeRemark(instance->encoding().FeatureName(*column)));
  }
  if (!std::isfinite(instance->response_.square().sum())) {
    return Invalid("the response has values too large to square; divide it by a power of ten");
  }
  instance->SetPenalty(spec);
  instance->SetLoss(spec);
  return instance;
}

Instance::Instance(const Spec& spec, const Observations& observations, EncodedData encoded,
                   Vector weights, Standardization how)
    : has_intercept_(how.center),
      lower_(spec.linear.lower.value_or(-kInfinity)),
      upper_(spec.linear.upper.value_or(kInfinity)),
      encoded_(std::move(encoded)),
      weights_(std::move(weights)),
      design_(encoded_.features, weights_, how),
      penalty_(MakeShape(spec), design_.columns()),
      response_(AsVector(observations.response)) {
  if (!has_intercept_ || !IsLocationLoss(spec)) return;
  if (MakeLoss(spec, {}, {}, 0)->IsQuadratic()) {
    // The mean is taken around one of the values, so that a constant response becomes exactly 0.
    response_center_ = response_[PivotRow(weights_)];
    response_center_ += (weights_.array() * (response_ - response_center_)).sum();
  } else {
    response_center_ = WeightedQuantile(response_, weights_, 0.5);
  }
  response_ -= response_center_;
}

void Instance::SetPenalty(const Spec& spec) {
  const bool standardizes = IsLinearModel(spec) && !spec.linear.no_standardize;
  for (const Index j : encoded_.unpenalized) penalty_.Exempt(j);
  for (Index j = 0; j < design_.ones(); ++j) {
    penalty_.Bound(j, lower_ * design_.scales()[j], upper_ * design_.scales()[j]);
    if (design_.IsConstant(j) && design_.norms()[j] == 0) penalty_.Pin(j);
    if (standardizes && design_.IsConstant(j)) penalty_.Exempt(j);  // Its s_j is 0.
  }
  penalty_.Exempt(design_.ones());
  if (!has_intercept_) penalty_.Pin(design_.ones());
}

void Instance::SetLoss(const Spec& spec) {
  loss_ = MakeLoss(spec, response_, weights_, std::ssize(encoded_.encoding.labels));
}

std::vector<std::string> Instance::Notes() const {
  std::vector<std::string> notes = encoded_.notes;
  std::vector<std::string> names;
  for (Index j = 0; has_intercept_ && j < design_.ones(); ++j) {
    // Listed shows only the first few.
    if (design_.IsConstant(j)) names.push_back(names.size() < 64 ? encoding().FeatureName(j) : "");
  }
  if (!names.empty()) {
    notes.push_back(fmt::format("{} constant, and so left to the intercept: {}.",
                                names.size() == 1 ? "This column is" : "These columns are",
                                Listed(names)));
  }
  return notes;
}

Encoding Instance::CopyEncoding() const {
  Encoding copy = encoding();
  copy.marker_means = design_.storage().Imputed();
  return copy;
}

Encoding Instance::TakeEncoding() {
  encoded_.encoding.marker_means = design_.storage().Imputed();
  return std::move(encoded_.encoding);
}

void Instance::StoreScaling(SolverState& state) const {
  const Index features = design_.ones();
  state[kCenters].assign(design_.centers().begin(), design_.centers().begin() + features);
  std::vector<double>& scales = state[kScales];
  scales.assign(design_.scales().begin(), design_.scales().begin() + features);
  for (Index j = 0; j < features; ++j) {
    if (design_.IsConstant(j)) scales[j] = design_.norms()[j] == 0 ? 0 : -1;
  }
}

Fit Instance::ToFit(const Point& point) const {
  const Index features = design_.ones();
  Fit fit{.intercept = std::vector<double>(loss_->outputs()),
          .dual = {point.dual.begin(), point.dual.end()}};
  for (Index s = 0; s < point.values.size(); ++s) {
    const Index k = point.variables[s] / design_.columns();
    const Index j = point.variables[s] % design_.columns();
    if (j == features) {
      fit.intercept[k] += point.values[s];
      continue;
    }
    const Term term = penalty_.At(j, 0);
    double value = std::clamp(point.values[s] / design_.scales()[j], lower_, upper_);
    if (!penalty_.IsPinned(j) && point.values[s] == term.lower) value = lower_;
    if (!penalty_.IsPinned(j) && point.values[s] == term.upper) value = upper_;
    fit.indices.push_back(k * features + j);
    fit.values.push_back(value);
    fit.intercept[k] -= design_.centers()[j] * value;
  }
  // A multinomial's intercepts count only by their differences.
  const double mean = fit.intercept.size() > 1 ? AsVector(fit.intercept).mean() : 0;
  // The response's centre comes last, so that a large one is rounded only once.
  for (double& intercept : fit.intercept) intercept += response_center_ - mean;
  return fit;
}

Point Instance::FromFit(const Fit& fit) const {
  const Index features = design_.ones();
  Block values = Block::Zero(design_.columns(), loss_->outputs());
  values.row(features) = AsVector(fit.intercept).array() - response_center_;
  for (size_t s = 0; s < fit.indices.size(); ++s) {
    const Index k = fit.indices[s] / features;
    const Index j = fit.indices[s] % features;
    values(j, k) = fit.values[s] * design_.scales()[j];
    values(features, k) += design_.centers()[j] * fit.values[s];
  }
  for (Index j = 0; j <= features; ++j) {
    const Term term = penalty_.At(j, 0);
    for (double& value : values.row(j)) value = term.Clamp(value);
  }
  Point point = Point::Of(Flat(values));
  if (std::ssize(fit.dual) == design_.rows()) point.dual = AsVector(fit.dual);
  return point;
}

absl::StatusOr<Prepared> Prepare(const Spec& spec, const Dataset& dataset, const Model* earlier) {
  const Encoding* known = earlier != nullptr ? &earlier->encoding : nullptr;
  const auto prepare = [&](MatrixCheck check) -> absl::StatusOr<Prepared> {
    Prepared prepared;
    NADIR_ASSIGN_OR_RETURN(prepared.observations, Observe(spec, dataset, check, known));
    NADIR_ASSIGN_OR_RETURN(prepared.instance,
                           Instance::Make(spec, dataset, prepared.observations,
                                          prepared.observations.weights, check, earlier));
    prepared.check = check;
    return prepared;
  };
  absl::StatusOr<Prepared> prepared = prepare(MatrixCheck::kAssumeFinite);
  if (absl::IsOutOfRange(prepared.status())) return prepare(MatrixCheck::kScan);
  return prepared;
}

}  // namespace nadir
