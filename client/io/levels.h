// Numbering the distinct texts of a column.
#pragma once

#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/types/dataset.h"

namespace nadir::io {

// A column of ids has as many levels as rows, so the texts lie in one block, and the hash table
// has eight bytes a slot and grows without reading them.
class Levels {
 public:
  Levels() = default;
  // Remembers only so many texts, and gives any other a new code each time. The table then stays
  // in the cache.
  explicit Levels(size_t remembered) : remembered_(remembered) {}

  // Codes count from 0 in the order of first use.
  int32_t CodeOf(std::string_view text) {
    const uint32_t hash = HashOf(text);
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    for (; slots_[at].code >= 0; at = (at + 1) & mask) {
      if (slots_[at].hash == hash && (*this)[slots_[at].code] == text) return slots_[at].code;
    }
    return Add(text, hash, slots_[at]);
  }
  // Starts loading the memory that CodeOf(text) will need.
  void Prefetch(std::string_view text) const {
    __builtin_prefetch(&slots_[HashOf(text) & (slots_.size() - 1)]);
  }

  size_t size() const { return starts_.size() - 1; }
  std::string_view operator[](size_t code) const {
    return {texts_.data() + starts_[code], starts_[code + 1] - starts_[code]};
  }
  // The texts by code.
  std::vector<std::string> Take() &&;

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t code = -1;
  };

  static uint32_t HashOf(std::string_view text) {
    return static_cast<uint32_t>(absl::Hash<absl::string_view>()({text.data(), text.size()}));
  }
  int32_t Add(std::string_view text, uint32_t hash, Slot& free_slot);
  void Grow();

  size_t remembered_ = SIZE_MAX;
  std::vector<Slot> slots_ = std::vector<Slot>(8);  // A power of two, and at most half full.
  std::string texts_;
  std::vector<size_t> starts_ = {0};
};

// A text column of `cells`, owned by `dataset`. An empty cell is missing.
Text MakeText(std::span<const std::string> cells, Dataset& dataset);

}  // namespace nadir::io
