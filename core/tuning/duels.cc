#include "core/tuning/duels.h"

namespace nadir {

Duels::Duels(const Spec& spec, int64_t classes) : classes_(classes) {
  const bool is_linear = spec.svm.kernel.value_or("linear") == "linear";
  is_pairwise_ =
      classes > 2 && spec.svm.multiclass.value_or(is_linear ? "" : "one-vs-one") == "one-vs-one";
}

int64_t Duels::size() const {
  return is_pairwise_ || classes_ == 2 ? classes_ * (classes_ - 1) / 2 : classes_;
}

Duel Duels::operator[](int64_t position) const {
  if (classes_ == 2) return {};
  if (!is_pairwise_) return {Duel::kTheRest, static_cast<int32_t>(position)};
  int32_t first = 0;
  while (position >= classes_ - 1 - first) position -= classes_ - 1 - first++;
  return {first, static_cast<int32_t>(first + 1 + position)};
}

std::string OutputName(const Model& model, int64_t output) {
  const std::vector<std::string>& labels = model.encoding.labels;
  const Duels duels(model);
  if (!duels.is_pairwise()) return labels[output];
  return labels[duels[output].positive] + "/" + labels[duels[output].negative];
}

}  // namespace nadir
