#include "client/io/numeric_names.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "client/io/readings.h"

namespace nadir::io {
namespace {

using Numbers = std::vector<double>;

// `cell` is a number.
double ValueOf(const SampleCell& cell) {
  const Readings readings(cell.text);
  return readings.point.value_or(readings.comma.value_or(0));
}

Numbers NumbersOf(const SampleRecord& record) {
  Numbers numbers;
  for (const SampleCell& cell : record.cells) {
    if (cell.kind == SampleCell::kNumber) numbers.push_back(ValueOf(cell));
  }
  return numbers;
}

bool RiseOrFall(const Numbers& numbers) {
  return std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end() ||
         std::ranges::adjacent_find(numbers, std::less_equal()) == numbers.end();
}

bool StandsOut(double value, std::span<const SampleRecord> below, size_t column) {
  constexpr size_t kFewestRows = 3;
  constexpr double kFar = 3;  // As a multiple of the column's range.
  Numbers others;
  for (const SampleRecord& row : below) {
    if (column < row.used && row.cells[column].kind == SampleCell::kNumber) {
      others.push_back(ValueOf(row.cells[column]));
    }
  }
  if (others.size() < kFewestRows) return false;
  const auto is_whole = [](double number) { return number == std::floor(number); };
  const auto [least, most] = std::ranges::minmax(others);
  return std::max(least - value, value - most) > kFar * (most - least) ||
         (is_whole(value) && 2 * std::ranges::count_if(others, is_whole) < std::ssize(others));
}

}  // namespace

bool IsFraction(const SampleCell& cell) {
  return cell.kind == SampleCell::kNumber &&
         cell.text.find_first_of(".,") != std::string_view::npos;
}

bool HoldsMeasurements(const SampleRecord& record) {
  const Numbers numbers = NumbersOf(record);
  return std::ranges::any_of(record.cells, IsFraction) && !std::ranges::is_sorted(numbers) &&
         !std::ranges::is_sorted(numbers, std::greater());
}

bool CountsColumns(const SampleRecord& record) {
  constexpr int64_t kFirstYear = 1800;
  constexpr int64_t kLastYear = 2100;
  int64_t count = 0;
  int64_t first = 0;
  for (const SampleCell& cell : record.cells) {
    if (cell.kind != SampleCell::kNumber) continue;
    const int64_t number = ParseCount(cell.text).value_or(-1);
    if (count == 0) first = number;
    if (number - count++ != first) return false;
  }
  const bool after_corner = record.cells[0].kind == SampleCell::kEmpty;
  if (first == 0) return count >= 3 || (after_corner && count > 0);
  return first >= kFirstYear && first <= kLastYear && count >= 2;
}

bool MayNameColumns(const SampleRecord& record, std::span<const SampleRecord> below) {
  constexpr size_t kFewestNames = 3;
  constexpr size_t kBeyondChance = 8;  // One row of data in 20,000 is in order by chance.
  const Numbers numbers = NumbersOf(record);
  if (below.empty() || numbers.size() < kFewestNames || !RiseOrFall(numbers)) return false;
  const auto in_order = [](const SampleRecord& row) { return RiseOrFall(NumbersOf(row)); };
  if (numbers.size() >= kBeyondChance && std::ranges::none_of(below, in_order)) return true;
  size_t unlike = 0;
  for (size_t column = 0; column < record.used; ++column) {
    const SampleCell& cell = record.cells[column];
    if (cell.kind == SampleCell::kNumber && StandsOut(ValueOf(cell), below, column)) ++unlike;
  }
  return 2 * unlike > numbers.size();
}

}  // namespace nadir::io
