#include "core/encoding/features.h"

#include <cmath>
#include <numeric>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/encoding/entries.h"
#include "core/encoding/finite_mean.h"
#include "core/encoding/known.h"
#include "core/encoding/table_features.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// Each column's weighted mean over the cells that are finite, a sparse matrix's zeros among them.
template <class T>
std::vector<double> FiniteMeans(const Dataset& inputs, std::span<const T> values,
                                std::span<const double> weights) {
  // Added in the order of the rows, like `stored`, so that a full column leaves exactly 0.
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<FiniteMean> sums(inputs.MatrixColumns());
  std::vector<double> stored(sums.size());
  ForEachEntry(inputs, [&](int64_t row, int64_t column, int64_t k) {
    sums[column].Add(values[k], weights[row]);
    stored[column] += weights[row];
  });
  std::vector<double> means(sums.size());
  for (size_t j = 0; j < means.size(); ++j) {
    sums[j].Add(0, total - stored[j]);
    means[j] = sums[j].Value();
  }
  return means;
}

// A copy with `means`, or without them 0, for each value that is not finite.
template <class T>
std::vector<T> Filled(const Dataset& inputs, std::span<const T> values,
                      std::span<const double> means) {
  std::vector<T> filled(values.begin(), values.end());
  ForEachEntry(inputs, [&](int64_t /*row*/, int64_t column, int64_t k) {
    if (!std::isfinite(filled[k])) filled[k] = means.empty() ? 0 : static_cast<T>(means[column]);
  });
  return filled;
}

// Learns the means of a dense or sparse matrix under --missing impute, and makes it finite.
void Complete(const Spec& spec, std::span<const double> weights, bool may_have_gaps,
              const KnownColumns& known, Dataset& inputs, Encoding& encoding) {
  Values& stored = *StoredValues(inputs.matrix);
  std::visit(
      [&](auto values) {
        std::vector<double> means;
        if (spec.data.missing == "impute") means = FiniteMeans(inputs, values, weights);
        for (int64_t j = 0; j < std::ssize(means); ++j) {
          std::string name = MatrixColumnName(inputs, j);
          if (const ColumnEncoding* column = known.Find(name)) means[j] = column->means[0];
          encoding.columns.push_back({.name = std::move(name), .means = {means[j]}});
        }
        if (may_have_gaps && !AllFinite(values)) stored = inputs.Own(Filled(inputs, values, means));
      },
      Values(stored));
}

void EncodeMatrix(const Spec& spec, const Observations& observations,
                  std::span<const double> weights, MatrixCheck check, EncodedData& encoded) {
  Dataset inputs = observations.inputs;
  Encoding& encoding = encoded.encoding;
  encoding.features = inputs.MatrixColumns();
  encoded.unpenalized = observations.unpenalized;
  if (const auto* genotypes = std::get_if<GenotypeMatrix>(&inputs.matrix)) {
    encoding.kind = InputKind::kGenotypes;
    encoding.markers.assign(genotypes->markers.begin(), genotypes->markers.end());
    encoding.alleles.assign(genotypes->alleles.begin(), genotypes->alleles.end());
    encoded.features.matrix = *genotypes;
    return;
  }
  const bool scan = check == MatrixCheck::kScan || spec.data.missing;
  Complete(spec, weights, scan && !observations.known_complete, KnownColumns(observations.known),
           inputs, encoding);
  if (const auto* sparse = std::get_if<SparseMatrix>(&inputs.matrix)) {
    encoding.kind = InputKind::kSparse;
    encoding.first_index = sparse->first_index;
    encoded.features.matrix = *sparse;
  } else {
    encoding.kind = InputKind::kDense;
    encoded.features.matrix = std::get<DenseMatrix>(inputs.matrix);
  }
  encoded.features.owners = std::move(inputs.owners);
}

}  // namespace

absl::StatusOr<EncodedData> Encode(const Spec& spec, const Dataset& dataset,
                                   const Observations& observations,
                                   std::span<const double> weights, bool drop_first_levels,
                                   MatrixCheck check) {
  EncodedData encoded;
  encoded.encoding.response = observations.response_name;
  encoded.encoding.labels = observations.labels;
  encoded.features.rows = dataset.rows;
  encoded.features.owners = observations.inputs.owners;
  if (observations.inputs.IsTable()) {
    NADIR_RETURN_IF_ERROR(EncodeTable(spec, observations, weights, drop_first_levels, encoded));
  } else {
    EncodeMatrix(spec, observations, weights, check, encoded);
  }
  encoded.features.columns = encoded.encoding.features;
  return encoded;
}

}  // namespace nadir
