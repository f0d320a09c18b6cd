#include "core/svm/support.h"

#include <algorithm>

#include "core/api/family.h"
#include "core/types/status.h"

namespace nadir::svm {
namespace {

// Whether there is such an array of doubles, each a whole number from 0 to `most`.
bool HoldsPositions(const Tensor* array, double most) {
  const auto fits = [&](double x) { return x >= 0 && x <= most && x == std::floor(x); };
  return array != nullptr && array->HasShape({std::ssize(array->As<double>())}) &&
         std::ranges::all_of(array->As<double>(), fits);
}

template <class T, class From>
std::vector<T> Converted(std::span<const From> values) {
  return {values.begin(), values.end()};
}

}  // namespace

std::span<const Fit> UsableFits(const Model& model) {
  return model.chosen ? std::span(&model.MainFit(), 1) : model.path;
}

void StoreSupport(const Training& training, Model& model) {
  const auto support =
      std::make_shared<const Support>(SupportFrom(training, SupportOf(UsableFits(model))));
  const Features& vectors = support->vectors;
  auto& arrays = model.annex.arrays;
  arrays["support"] = Tensor::Of(support->rows);
  const Values& values = EntriesOf(vectors);
  if (const auto* sparse = std::get_if<SparseMatrix>(&vectors.matrix)) {
    arrays["support_starts"] = Tensor::Of(Converted<double>(sparse->row_starts));
    arrays["support_columns"] = Tensor::Of(Converted<double>(sparse->indices));
    arrays["support_values"] = {{Size(values)}, values, support};
  } else {
    arrays["support_vectors"] = {{vectors.rows, vectors.columns}, values, support};
  }
}

absl::Status CheckSupport(const Model& model) {
  constexpr std::string_view kFault = "its support vectors are out of shape";
  const Annex& annex = model.annex;
  const Tensor* rows = annex.Find("support");
  NADIR_RETURN_IF_ERROR(Require(
      HoldsPositions(rows, kMaxDimension) && std::ranges::is_sorted(rows->As<double>()), kFault));
  const int64_t features = model.encoding.features;
  if (const Tensor* dense = annex.Find("support_vectors"))
    return Require(dense->HasShape({rows->size(), features}) && dense->IsFinite(), kFault);
  const Tensor* values = annex.Find("support_values");
  NADIR_RETURN_IF_ERROR(Require(values != nullptr && values->IsFinite() &&
                                    HoldsPositions(annex.Find("support_starts"), values->size()) &&
                                    HoldsPositions(annex.Find("support_columns"), features),
                                kFault));
  if (rows->size() == 0) return absl::OkStatus();
  const Support support = LoadSupport(model);
  const Dataset matrix{rows->size(), std::get<SparseMatrix>(support.vectors.matrix)};
  return Require(CheckStructure(matrix).ok(), kFault);
}

Support LoadSupport(const Model& model) {
  const Annex& annex = model.annex;
  const auto doubles = [&](const char* name) { return annex.Find(name)->As<double>(); };
  Support support{.rows = Converted<double>(doubles("support"))};
  Features& vectors = support.vectors = {std::ssize(support.rows), model.encoding.features};
  if (const Tensor* dense = annex.Find("support_vectors")) {
    vectors.matrix = DenseMatrix{vectors.columns, false, dense->values};
  } else {
    vectors.matrix =
        SparseMatrix{vectors.columns, Own(vectors, Converted<int64_t>(doubles("support_starts"))),
                     Own(vectors, Converted<int32_t>(doubles("support_columns"))),
                     annex.Find("support_values")->values};
  }
  return support;
}

std::optional<Index> FirstForeign(const Support& support, const Training& training) {
  std::vector<double> difference(training.features.columns);
  for (Index s = 0; s < support.vectors.rows; ++s) {
    const auto row = static_cast<Index>(support.rows[s]);
    if (row >= training.features.rows) return row;
    double size = 0;
    ForEachInRow(support.vectors, s, [&](Index j, double value) {
      difference[j] = value;
      size = std::max(size, std::abs(value));
    });
    ForEachInRow(training.features, row, [&](Index j, double value) { difference[j] -= value; });
    bool differs = false;
    // An imputed mean may round otherwise on another machine.
    const auto look = [&](Index j, double /*value*/) {
      differs |= std::abs(std::exchange(difference[j], 0)) > 1e-12 * size;
    };
    ForEachInRow(support.vectors, s, look);
    ForEachInRow(training.features, row, look);
    if (differs) return row;
  }
  return std::nullopt;
}

}  // namespace nadir::svm
