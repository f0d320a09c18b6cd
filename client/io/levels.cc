#include "client/io/levels.h"

#include <utility>

namespace nadir::io {

int32_t Levels::Add(std::string_view text, uint32_t hash, Slot& free_slot) {
  const auto code = static_cast<int32_t>(size());
  texts_ += text;
  starts_.push_back(texts_.size());
  if (size() <= remembered_) {
    free_slot = {hash, code};
    if (2 * size() > slots_.size()) Grow();
  }
  return code;
}

void Levels::Grow() {
  const size_t mask = 2 * slots_.size() - 1;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(mask + 1))) {
    if (slot.code < 0) continue;
    size_t at = slot.hash & mask;
    while (slots_[at].code >= 0) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

std::vector<std::string> Levels::Take() && {
  slots_ = std::vector<Slot>();
  std::vector<std::string> texts;
  texts.reserve(size());
  for (size_t code = 0; code < size(); ++code) texts.emplace_back((*this)[code]);
  return texts;
}

Text MakeText(std::span<const std::string> cells, Dataset& dataset) {
  Levels levels;
  std::vector<int32_t> codes;
  codes.reserve(cells.size());
  for (const std::string& cell : cells) codes.push_back(cell.empty() ? -1 : levels.CodeOf(cell));
  return {dataset.Own(std::move(codes)), dataset.Own(std::move(levels).Take())};
}

}  // namespace nadir::io
