// What the text of one cell means.
#pragma once

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace nadir::io {

inline constexpr double kMissingNumber = std::numeric_limits<double>::quiet_NaN();

// Reads the number that starts at `at`, and returns where it ends: `at` itself if there is none.
[[gnu::flatten]] inline const char* ScanNumber(const char* at, const char* end, char decimal_mark,
                                               double& value) {
  const bool plus = end - at > 1 && at[0] == '+' && at[1] != '-';
  const auto [stop, error] = fast_float::from_chars_advanced(
      plus ? at + 1 : at, end, value,
      fast_float::parse_options(fast_float::chars_format::general, decimal_mark));
  return error == std::errc() ? stop : at;
}

// All of `text` as a number the way programs write it.
std::optional<double> ParseNumber(std::string_view text, char decimal_mark = '.');
// As ParseNumber, and NaN for any spelling of a missing number.
std::optional<double> ParseNumberOrMissing(std::string_view text, char decimal_mark = '.');
// All of `text` as a whole number, 0 or more.
std::optional<int64_t> ParseCount(std::string_view text);

// The spellings of missing that hold in a text column too. "None" or "-" can be a level there.
inline bool IsMissingText(std::string_view text) {
  return text.size() <= 4 && (text == "NA" || text == "N/A" || text == "n/a" || text == "#N/A" ||
                              text == "<NA>" || text == "NaN" || text == "nan" || text == "NULL" ||
                              text == "null" || text == "\\N" || text == "?");
}

inline bool IsAscii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](uint8_t byte) { return byte < 0x80; });
}

// Valid UTF-8 in Unicode's composed form and without padding, so that what looks equal is equal.
std::string CanonicalText(std::string text);

}  // namespace nadir::io
