#include "client/io/readings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <string>

#include "client/io/cells.h"

namespace nadir::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kDigits = "0123456789";

// Turns most other text away before any of it is copied.
bool MayBeNumber(std::string_view text) {
  constexpr size_t kMaxBytes = 400;
  return text.size() <= kMaxBytes && std::none_of(text.begin(), text.end(), [](char c) {
           return c == ':' || c == '/' || (absl::ascii_isalpha(c) && c != 'e' && c != 'E');
         });
}

// Typographic minus signs and spaces, and the full-width forms of East Asian keyboards.
std::string WithAsciiSigns(std::string_view text) {
  if (IsAscii(text)) return std::string(text);
  return absl::StrReplaceAll({text.data(), text.size()}, {{"\u2212", "-"},
                                                          {"\u00a0", " "},
                                                          {"\u202f", " "},
                                                          {"\u2019", "'"},
                                                          {"０", "0"},
                                                          {"１", "1"},
                                                          {"２", "2"},
                                                          {"３", "3"},
                                                          {"４", "4"},
                                                          {"５", "5"},
                                                          {"６", "6"},
                                                          {"７", "7"},
                                                          {"８", "8"},
                                                          {"９", "9"},
                                                          {"．", "."},
                                                          {"，", ","},
                                                          {"－", "-"},
                                                          {"＋", "+"}});
}

// Removes a unit from the end, or from the start on either side of a minus sign.
std::string_view TakeUnit(std::string& text) {
  const size_t start = text.starts_with('-') ? 1 : 0;
  for (const std::string_view unit : {"%"sv, "$"sv, "€"sv, "£"sv, "¥"sv, "₹"sv}) {
    if (text.ends_with(unit)) {
      text.resize(text.size() - unit.size());
    } else if (text.compare(start, unit.size(), unit) == 0) {
      text.erase(start, unit.size());
    } else {
      continue;
    }
    absl::StripAsciiWhitespace(&text);
    return unit;
  }
  return {};
}

// Rewrites (12) and 12- as -12.
bool MoveMinusToFront(std::string& text) {
  const bool brackets = text.starts_with('(') && text.ends_with(')');
  if (!brackets && !text.ends_with('-')) return false;
  text.pop_back();
  text.replace(0, brackets ? 1 : 0, "-");
  return true;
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

Readings::Readings(std::string_view text) {
  if (!MayBeNumber(text)) {
    point = comma = ParseNumber(text, '\0');  // Such as inf.
    return;
  }
  std::string plain = WithAsciiSigns(text);
  absl::StripAsciiWhitespace(&plain);
  accountants_minus = MoveMinusToFront(plain);
  unit = TakeUnit(plain);
  accountants_minus = accountants_minus || MoveMinusToFront(plain);
  point = ParseNumber(Ungrouped(plain, '.'), '.');
  comma = ParseNumber(Ungrouped(plain, ','), ',');
  const char mark = point ? '.' : ',';
  if (point.has_value() != comma.has_value() && plain.find(mark) != std::string::npos) {
    proven_mark = mark;
  }
}

}  // namespace nadir::io
