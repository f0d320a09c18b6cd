#include "core/dictionary/input.h"

#include "core/types/status.h"

namespace nadir::dictionary {

absl::StatusOr<Input> ReadInput(const Spec& spec, const Dataset& dataset, const Encoding* known) {
  if (std::holds_alternative<GenotypeMatrix>(dataset.matrix))
    return Invalid("a dictionary takes a table, a matrix or sparse rows, not genotypes");
  NADIR_ASSIGN_OR_RETURN(Observations observations,
                         Observe(spec, dataset, MatrixCheck::kScan, known));
  NADIR_ASSIGN_OR_RETURN(EncodedData encoded,
                         Encode(spec, dataset, observations, observations.weights,
                                /*drop_first_levels=*/false, MatrixCheck::kScan));
  Input input{.encoding = std::move(encoded.encoding), .notes = std::move(observations.notes)};
  input.notes.insert(input.notes.end(), encoded.notes.begin(), encoded.notes.end());
  NADIR_ASSIGN_OR_RETURN(input.signals,
                         Signals::Make(std::move(encoded.features), observations.weights, dataset));
  return input;
}

}  // namespace nadir::dictionary
