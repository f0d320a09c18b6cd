// Numbering the distinct texts of a column.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/types/dataset.h"

namespace nadir::io {

class Levels {
 public:
  // Codes count from 0 in the order of first use.
  int32_t CodeOf(std::string_view text) {
    const auto next = static_cast<int32_t>(codes_.size());
    return codes_.try_emplace(absl::string_view(text.data(), text.size()), next).first->second;
  }

  // The texts by code.
  std::vector<std::string> Take() &&;

 private:
  absl::flat_hash_map<std::string, int32_t> codes_;
};

// A text column of `cells`, owned by `dataset`. An empty cell is missing.
Text MakeText(std::span<const std::string> cells, Dataset& dataset);

}  // namespace nadir::io
