// Looking up many features' names.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/types/model.h"

namespace nadir::cli {

// Encoding::FeatureName walks a table's columns at each call, and Encoding::FeatureNames spells out
// every column of a sparse matrix, however few are in use. This does neither.
class FeatureNames {
 public:
  explicit FeatureNames(const Encoding& encoding) : encoding_(encoding) {
    if (!encoding.columns.empty()) listed_ = encoding.FeatureNames();
  }

  std::string operator()(int64_t feature) const {
    return listed_.empty() ? encoding_.FeatureName(feature) : listed_[feature];
  }

 private:
  const Encoding& encoding_;
  std::vector<std::string> listed_;
};

}  // namespace nadir::cli
