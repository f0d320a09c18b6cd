#include "client/io/cells.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <memory>

namespace nadir::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kDigits = "0123456789";

bool IsAscii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), absl::ascii_isascii);
}

bool IsMissingNumber(std::string_view text) {
  constexpr std::array kSpellings = {"na"sv,      "n/a"sv, "n.a."sv, "#na"sv, "null"sv, "none"sv,
                                     "missing"sv, "."sv,   "-"sv,    "--"sv,  "–"sv,    "—"sv};
  return text.empty() || IsMissingText(text) ||
         std::any_of(kSpellings.begin(), kSpellings.end(), [&](std::string_view spelling) {
           return text.size() == spelling.size() &&
                  absl::EqualsIgnoreCase({text.data(), text.size()}, spelling.data());
         });
}

// Takes out what parts the thousands, if it does part thousands.
std::string Ungrouped(std::string text, char decimal_mark) {
  const size_t start = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  size_t at = text.find_first_not_of(kDigits, start);
  if (at == std::string::npos || at == start || at > start + 3 || text[start] == '0') return text;
  const char grouper = text[at];
  if (grouper == decimal_mark || ",. '"sv.find(grouper) == std::string_view::npos) return text;
  std::string plain = text.substr(0, at);
  for (; at < text.size() && text[at] == grouper; at += 4) {
    if (std::min(text.find_first_not_of(kDigits, at + 1), text.size()) != at + 4) return text;
    plain.append(text, at + 1, 3);
  }
  return at == text.size() || text[at] == decimal_mark ? plain + text.substr(at) : text;
}

}  // namespace

std::optional<double> ParseNumber(std::string_view text, char decimal_mark) {
  double value = 0;
  if (text.empty() || ScanNumber(text.begin(), text.end(), decimal_mark, value) != text.end()) {
    return std::nullopt;
  }
  return value;
}

std::optional<double> ParseNumberOrMissing(std::string_view text, char decimal_mark) {
  if (const auto number = ParseNumber(text, decimal_mark)) return number;
  return IsMissingNumber(text) ? std::optional(kMissingNumber) : std::nullopt;
}

std::optional<int64_t> ParseCount(std::string_view text) {
  int64_t count = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || stop != text.end() || count < 0) return std::nullopt;
  return count;
}

bool IsMissingText(std::string_view text) {
  return text.size() <= 4 && (text == "NA" || text == "N/A" || text == "n/a" || text == "#N/A" ||
                              text == "<NA>" || text == "NaN" || text == "nan" || text == "NULL" ||
                              text == "null" || text == "\\N" || text == "?");
}

Readings::Readings(std::string_view text) {
  // No number that people write is longer, and sampling under a wrong separator meets long cells.
  constexpr size_t kMaxBytes = 400;
  if (text.size() > kMaxBytes) return;
  std::string ascii(text);
  if (!IsAscii(text)) {
    absl::StrReplaceAll({{"\u2212", "-"}, {"\u00a0", " "}, {"\u202f", " "}, {"\u2019", "'"}},
                        &ascii);
    absl::StripAsciiWhitespace(&ascii);
  }
  point = ParseNumber(Ungrouped(ascii, '.'), '.');
  comma = ParseNumber(Ungrouped(ascii, ','), ',');
  const char mark = point ? '.' : ',';
  if (point.has_value() != comma.has_value() && ascii.find(mark) != std::string::npos) {
    proven_mark = mark;
  }
}

std::string CanonicalText(std::string text) {
  if (IsAscii(text)) return text;
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> composed(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
  if (!composed) throw std::bad_alloc();
  text = absl::StrReplaceAll(reinterpret_cast<const char*>(composed.get()), {{"\u00a0", " "}});
  absl::StripAsciiWhitespace(&text);
  return text;
}

}  // namespace nadir::io
