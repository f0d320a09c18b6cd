#include "core/svm/training.h"

#include <algorithm>
#include <set>

#include "core/encoding/known.h"
#include "core/tuning/cross_validation.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir::svm {
namespace {

// Of a row's product with itself, and of all costs together. Their product is still finite.
constexpr double kLargest = 1e100;
// Of a sparse matrix that has to be centred.
constexpr double kMostCenteredCells = 1e9;

absl::StatusOr<Scaling> ScalingFor(const Spec& spec, const Training& training,
                                   const Model* earlier) {
  const Features& features = training.features;
  // Distances do not depend on the centres, and an intercept makes up for them.
  const bool needs_centers = spec.svm.kernel == "poly";
  const bool centers =
      needs_centers || (!IsSparse(features) && (HasKernel(spec) || !spec.linear.no_intercept));
  if (needs_centers && IsSparse(features) &&
      static_cast<double>(features.rows) * features.columns > kMostCenteredCells) {
    return OptionError("standardize",
                       fmt::format("a polynomial kernel would make this sparse matrix dense, with "
                                   "over {:g} cells; scale the columns beforehand",
                                   kMostCenteredCells));
  }
  Scaling scaling = MeasureScaling(features, training.weights, centers);
  if (earlier == nullptr) return scaling;
  const Scaling old = Scaling::Of(*earlier);
  const std::vector<int64_t> places = FeaturePlaces(earlier->encoding, training.encoding);
  for (size_t j = 0; j < places.size(); ++j) {
    if (places[j] < 0) continue;
    scaling.centers[places[j]] = old.centers[j];
    scaling.scales[places[j]] = old.scales[j];
  }
  return scaling;
}

absl::Status CheckSizes(const Spec& spec, const Training& training, MatrixCheck check) {
  if (!(SumOfSquares(training.features) <= kLargest)) {
    if (check == MatrixCheck::kAssumeFinite) return absl::OutOfRangeError("not finite");
    if (LargestSquare(training.features, training.weights) > kLargest) {
      return Invalid("some values are over {:g}; add --standardize, or divide them by a constant",
                     std::sqrt(kLargest));
    }
  }
  if (RisingCosts(spec).back() * AsVector(training.weights).sum() > kLargest)
    return Invalid("C times the weights adds up to over {:g}; use smaller ones", kLargest);
  if (spec.svm.kernel != "poly") return absl::OkStatus();
  const Kernel kernel =
      SettingsOf(spec, RisingGammas(spec, training.features.columns).back()).kernel;
  const double base = LargestBase(kernel, training);
  if (std::pow(base, kernel.degree) <= kLargest) return absl::OkStatus();
  return OptionError("degree",
                     fmt::format("the kernel reaches {:.3g}^{}, and the limit is {:g}; scale the "
                                 "columns with --standardize, or lower --gamma or --degree",
                                 base, kernel.degree, kLargest));
}

absl::Status CheckClasses(const Spec& spec, const Duels& duels) {
  const int64_t classes = duels.classes();
  if (classes > 2 && spec.data.positive)
    return OptionError("positive", fmt::format("needs two classes, and there are {}", classes));
  if (classes > 2 && spec.tuning.cv_measure == "auc")
    return OptionError("cv_measure",
                       fmt::format("auc needs two classes, not {}; use error", classes));
  if (!duels.is_pairwise() || classes <= kMostPairedClasses) return absl::OkStatus();
  return OptionError("multiclass",
                     fmt::format("one-vs-one takes at most {} classes, not {}; use one-vs-rest",
                                 kMostPairedClasses, classes));
}

}  // namespace

std::vector<double> RisingGammas(const Spec& spec, int64_t features) {
  const std::set<double> gammas(spec.svm.kernel_gamma.begin(), spec.svm.kernel_gamma.end());
  if (gammas.empty()) return {HasKernel(spec) ? 1 / static_cast<double>(features) : 0};
  return {gammas.begin(), gammas.end()};
}

SvmSettings SettingsOf(const Spec& spec, double gamma, double rows, double sharers) {
  constexpr double kMegabyte = 1 << 20;
  const SvmOptions& svm = spec.svm;
  const Kernel::Kind curved = svm.kernel == "rbf" ? Kernel::kRbf : Kernel::kPolynomial;
  const double cache = svm.cache_size.value_or(1024) * kMegabyte / sharers;
  return {.kernel = {.kind = HasKernel(spec) ? curved : Kernel::kLinear,
                     .gamma = gamma,
                     .degree = static_cast<int>(svm.degree.value_or(3)),
                     .coef0 = svm.coef0.value_or(0)},
          .has_intercept = !spec.linear.no_intercept,
          .is_squared = svm.squared,
          .is_l1 = PenaltyName(spec) == "l1",
          .cache_bytes = HasKernel(spec) ? std::min(cache, 14 * rows * (rows + 64)) : 0};
}

absl::StatusOr<Training> Training::Make(const Spec& spec, const Dataset& dataset,
                                        const Observations& observations,
                                        std::span<const double> weights, MatrixCheck check,
                                        const Model* earlier) {
  const Duels duels(spec, std::ssize(observations.labels));
  NADIR_RETURN_IF_ERROR(CheckClasses(spec, duels));
  NADIR_ASSIGN_OR_RETURN(EncodedData encoded, Encode(spec, dataset, observations, weights,
                                                     /*drop_first_levels=*/false, check));
  Training training{.encoding = std::move(encoded.encoding),
                    .notes = std::move(encoded.notes),
                    .duels = duels,
                    .classes = observations.response,
                    .weights = {weights.begin(), weights.end()}};
  if (const auto* genotypes = std::get_if<GenotypeMatrix>(&encoded.features.matrix)) {
    if (observations.known != nullptr)
      training.encoding.marker_means = observations.known->marker_means;
    training.features = ByRows(*genotypes, weights, training.encoding.marker_means);
  } else {
    training.features = ByRows(std::move(encoded.features));
  }
  if (spec.svm.standardize) {
    NADIR_ASSIGN_OR_RETURN(training.scaling, ScalingFor(spec, training, earlier));
    training.features = Scaled(std::move(training.features), training.scaling);
  }
  NADIR_RETURN_IF_ERROR(CheckSizes(spec, training, check));
  training.rows.reserve(weights.size());
  training.rows_by_class.resize(duels.is_pairwise() ? duels.classes() : 0);
  for (Index i = 0; i < dataset.rows; ++i) {
    if (weights[i] <= 0) continue;
    training.rows.push_back(i);
    if (duels.is_pairwise())
      training.rows_by_class[static_cast<Index>(training.classes[i])].push_back(i);
  }
  return training;
}

Indices Training::RowsOf(Duel duel) const {
  if (!duels.is_pairwise()) return rows;
  Indices both;
  std::ranges::merge(rows_by_class[duel.negative], rows_by_class[duel.positive],
                     std::back_inserter(both));
  return both;
}

TwoClasses Training::Pose(Duel duel) const {
  TwoClasses posed{RowsOf(duel)};
  posed.signs.resize(std::ssize(posed.rows));
  posed.weights.resize(std::ssize(posed.rows));
  for (Index k = 0; k < posed.signs.size(); ++k) {
    posed.signs[k] = Sign(duel, posed.rows[k]);
    posed.weights[k] = weights[posed.rows[k]];
  }
  return posed;
}

double Training::WeightOf(Duel duel) const {
  if (!duels.is_pairwise()) return AsVector(weights).sum();
  double total = 0;
  for (const int32_t label : {duel.negative, duel.positive}) {
    for (const Index i : rows_by_class[label]) total += weights[i];
  }
  return total;
}

double LargestBase(const Kernel& kernel, const Training& training) {
  return kernel.gamma * LargestSquare(training.features, training.weights) + kernel.coef0;
}

absl::StatusOr<Examples> ReadExamples(const Spec& spec, const Dataset& dataset, const Model* known,
                                      const Model* scaled_like) {
  const auto read = [&](MatrixCheck check) -> absl::StatusOr<Examples> {
    NADIR_ASSIGN_OR_RETURN(
        Observations observed,
        Observe(spec, dataset, check, known != nullptr ? &known->encoding : nullptr));
    auto observations = std::make_unique<const Observations>(std::move(observed));
    NADIR_ASSIGN_OR_RETURN(
        Training training,
        Training::Make(spec, dataset, *observations, observations->weights, check, scaled_like));
    return Examples{std::move(observations), std::move(training), check};
  };
  absl::StatusOr<Examples> examples = read(MatrixCheck::kAssumeFinite);
  if (absl::IsOutOfRange(examples.status())) return read(MatrixCheck::kScan);
  return examples;
}

}  // namespace nadir::svm
