#include "client/io/levels.h"

#include <utility>

namespace nadir::io {

std::vector<std::string> Levels::Take() && {
  std::vector<std::string> texts(codes_.size());
  for (const auto& [text, code] : std::exchange(codes_, {})) texts[code] = text;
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
