// The two-class models that stand for many classes.
#pragma once

#include <string>

#include "core/types/model.h"

namespace nadir {

struct Duel {
  static constexpr int32_t kTheRest = -1;
  int32_t negative = 0;  // Positions among the labels.
  int32_t positive = 1;
};

// One for two classes. For more, one a class, or one a pair in the order (0, 1), (0, 2), ..., (1,
// 2).
class Duels {
 public:
  Duels(const Spec& spec, int64_t classes);
  explicit Duels(const Model& model) : Duels(model.spec, std::ssize(model.encoding.labels)) {}

  int64_t classes() const { return classes_; }
  bool is_pairwise() const { return is_pairwise_; }
  int64_t size() const;
  Duel operator[](int64_t position) const;

 private:
  int64_t classes_;
  bool is_pairwise_;
};

// What one of a model's several scores stands for: a class, or "b/a" for a pair.
std::string OutputName(const Model& model, int64_t output);

}  // namespace nadir
