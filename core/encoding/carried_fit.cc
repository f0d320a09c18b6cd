#include "core/encoding/carried_fit.h"

#include "core/encoding/known.h"
#include "core/types/status.h"

namespace nadir {

absl::StatusOr<Fit> CarriedFit(const Model& model, const Encoding& to, int64_t outputs) {
  const Encoding& from = model.encoding;
  const Fit& old = model.MainFit();
  if (std::ssize(old.intercept) != outputs || from.labels != to.labels) {
    return Invalid(
        "warm_start: that model predicts something else; give one with the same kind of response");
  }
  const std::vector<int64_t> places = FeaturePlaces(from, to);
  if (std::none_of(places.begin(), places.end(), [](int64_t j) { return j >= 0; })) {
    return Invalid(
        "warm_start: that model has none of this input's columns; give one from the same kind of "
        "data");
  }

  Fit fit{.intercept = old.intercept};
  for (size_t s = 0; s < old.indices.size(); ++s) {
    const int64_t j = places[old.indices[s] % from.features];
    if (j < 0) continue;
    fit.indices.push_back(old.indices[s] / from.features * to.features + j);
    fit.values.push_back(old.values[s]);
  }
  return fit;
}

}  // namespace nadir
