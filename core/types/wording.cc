#include "core/types/wording.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace nadir {
namespace {

constexpr size_t kLongestShown = 80;
constexpr size_t kMostListed = 30;

// Levenshtein's distance, whatever the case.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> distance(b.size() + 1);
  std::iota(distance.begin(), distance.end(), 0);
  for (const char letter : a) {
    size_t diagonal = distance[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const bool same = absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]);
      const size_t replaced = diagonal + (same ? 0 : 1);
      diagonal = distance[j];
      distance[j] = std::min({replaced, distance[j] + 1, distance[j - 1] + 1});
    }
  }
  return distance.back();
}

std::string Shortened(std::string_view text) {
  std::string start = fmt::format("{:.{}}", text, kLongestShown);
  return start.size() < text.size() ? start + "..." : start;
}

}  // namespace

std::string Quoted(std::string_view text) { return fmt::format("'{}'", Shortened(text)); }

std::string Counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string Listed(std::span<const std::string_view> names) {
  std::string list;
  for (size_t k = 0; k < std::min(names.size(), kMostListed); ++k) {
    list += (k == 0 ? "" : ", ") + Shortened(names[k]);
  }
  if (names.size() > kMostListed) list += fmt::format(" and {} more", names.size() - kMostListed);
  return list;
}

std::string Listed(std::span<const std::string> names) {
  return Listed(std::vector<std::string_view>(names.begin(), names.end()));
}

std::string Suggestion(std::string_view typed, std::span<const std::string_view> names) {
  if (typed.size() > kLongestShown) return "";
  size_t too_far = std::min<size_t>(typed.size() * 2 / 5, 3) + 1;
  std::string suggestion;
  for (const std::string_view name : names) {
    if (name.size() >= typed.size() + too_far) continue;
    if (const size_t distance = EditDistance(typed, name); distance < too_far) {
      too_far = distance;
      suggestion = fmt::format(" (did you mean {}?)", Quoted(name));
    }
  }
  return suggestion;
}

}  // namespace nadir
