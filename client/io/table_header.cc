#include "client/io/table_header.h"

#include <algorithm>
#include <span>
#include <unordered_set>
#include <utility>

#include "client/io/numeric_names.h"

namespace nadir::io {
namespace {

using Records = std::span<const SampleRecord>;

// Judged on the later records, which are past any title and header.
std::vector<bool> FindNumericColumns(const Sample& sample) {
  std::vector<int> lead(sample.width);
  for (const SampleRecord& record : Records(sample.records).subspan(sample.records.size() / 2)) {
    if (!record.Fits(sample.width)) continue;
    for (size_t column = 0; column < sample.width; ++column) {
      // A tie goes to numbers, since in a short table the header is among these records.
      if (record.cells[column].kind == SampleCell::kNumber) lead[column] += 3;
      if (record.cells[column].kind == SampleCell::kText) lead[column] -= 2;
    }
  }
  std::vector<bool> numeric(sample.width);
  for (size_t column = 0; column < sample.width; ++column) numeric[column] = lead[column] > 0;
  return numeric;
}

// Row names are distinct, and are text or whole numbers.
bool StartWithRowNames(Records records) {
  std::unordered_set<std::string_view> seen;
  return std::all_of(records.begin(), records.end(), [&](const SampleRecord& record) {
    const SampleCell& cell = record.cells[0];
    return !cell.text.empty() && !IsFraction(cell) && seen.insert(cell.text).second;
  });
}

class HeaderSearch {
 public:
  explicit HeaderSearch(const Sample& sample)
      : records_(sample.records), width_(sample.width), numeric_(FindNumericColumns(sample)) {}

  const std::vector<bool>& numeric() const { return numeric_; }

  // The first record that fits and could not be a header or a title, or the number of records.
  size_t FirstPlainRow() const {
    const bool any_numeric = std::find(numeric_.begin(), numeric_.end(), true) != numeric_.end();
    for (size_t i = 0; i < records_.size(); ++i) {
      if (!records_[i].Fits(width_)) continue;
      if (any_numeric ? HoldsPlainNumbers(i) : RecursBelow(i)) return i;
      // Among rows of text, nothing but its place tells the header.
      if (!any_numeric && Rank(i).second + 1 == width_) return i + 1;
    }
    return records_.size();
  }

  // The record above `row` that names the most columns, among those that no blank line parts from
  // the last. A title or a row of group names fills fewer cells, and units come later.
  std::optional<size_t> BestHeaderAbove(size_t row) const {
    std::optional<size_t> best;
    for (size_t i = row; i-- > 0;) {
      if (best && records_[i].stop != records_[i + 1].start) break;
      if (records_[i].Fits(width_) && (!best || Rank(i) >= Rank(*best))) best = i;
    }
    const bool is_title = best && width_ > 1 && records_[*best].used == 1;
    return is_title ? std::nullopt : best;
  }

  // Whether the record's numbers are quoted, above numbers that are not.
  bool QuotesItsNumbers(size_t i) const {
    const auto is_bare = [](const SampleCell& cell) { return !cell.quoted && !cell.text.empty(); };
    const auto is_grouped = [](const SampleCell& cell) {
      return cell.kind == SampleCell::kNumber && !ParseNumber(cell.text);
    };
    const auto& cells = records_[i].cells;
    const auto& last = records_.back().cells;
    return std::none_of(cells.begin(), cells.end(), is_bare) &&
           std::none_of(cells.begin(), cells.end(), is_grouped) &&
           std::any_of(last.begin(), last.end(), [&](const SampleCell& cell) {
             return is_bare(cell) && cell.kind == SampleCell::kNumber;
           });
  }

 private:
  size_t CountAboveNumbers(size_t i, SampleCell::Kind kind) const {
    size_t count = 0;
    for (size_t column = 0; column < width_; ++column) {
      count += numeric_[column] && records_[i].cells[column].kind == kind ? 1 : 0;
    }
    return count;
  }

  bool HoldsPlainNumbers(size_t i) const {
    if (const size_t words = CountAboveNumbers(i, SampleCell::kText); words > 0) {
      return CountAboveNumbers(i, SampleCell::kNumber) > words && HoldsMeasurements(records_[i]);
    }
    if (CountAboveNumbers(i, SampleCell::kNumber) + CountAboveNumbers(i, SampleCell::kMissing) ==
        0) {
      return false;
    }
    // "Rows:,442,,," above the header is a detail of the export.
    return 2 * records_[i].used > width_ || i + 1 == records_.size() || !HasFullHeaderBelow(i);
  }

  bool HasFullHeaderBelow(size_t i) const {
    for (size_t below = i + 1; below < records_.size(); ++below) {
      if (2 * records_[below].used <= width_ || !records_[below].Fits(width_)) continue;
      return records_[below].Count(SampleCell::kText) + 1 >= width_ && Rank(below).first > 0;
    }
    return false;
  }

  bool RecursBelow(size_t i) const {
    return std::any_of(records_.begin() + static_cast<ptrdiff_t>(i) + 1, records_.end(),
                       [&](const SampleRecord& below) {
                         for (size_t column = 0; below.Fits(width_) && column < width_; ++column) {
                           const std::string_view text = records_[i].cells[column].text;
                           if (!text.empty() && text == below.cells[column].text) return true;
                         }
                         return false;
                       });
  }

  // Names above numbers, then filled cells after the corner, which row names leave empty.
  std::pair<size_t, size_t> Rank(size_t i) const {
    const auto& cells = records_[i].cells;
    return {CountAboveNumbers(i, SampleCell::kText),
            std::count_if(cells.begin() + 1, cells.end(),
                          [](const SampleCell& cell) { return !cell.text.empty(); })};
  }

  Records records_;
  size_t width_;
  std::vector<bool> numeric_;
};

// R's write.table gives the row names no header cell. Between commas it is only believed with R's
// quotes, since unquoted thousands (1,234) make the rows one cell longer too.
bool IsHeaderWithoutCorner(const Sample& sample, size_t i) {
  const SampleRecord& record = sample.records[i];
  return record.used + 1 == sample.width && i + 1 < sample.records.size() &&
         (record.cells[0].quoted || (sample.separator != ',' && record.used > 1 &&
                                     record.Count(SampleCell::kText) == record.used)) &&
         record.stop == sample.records[i + 1].start &&
         StartWithRowNames(Records(sample.records).subspan(i + 1));
}

// Words or dashes above numbers and nothing above text, so that no fit could use it as a row.
// Words that recur, such as ND, and limits, such as <0.5, are data.
bool StartWithUnits(Records rows, const std::vector<bool>& numeric) {
  if (rows.size() < 3 || numeric.size() < 2 || !rows[0].Fits(numeric.size())) return false;
  if (rows[0].Count(SampleCell::kText) == 0) return false;
  for (size_t column = 0; column < numeric.size(); ++column) {
    const SampleCell& cell = rows[0].cells[column];
    if (cell.kind == SampleCell::kEmpty) continue;
    const auto repeats = [&](const SampleRecord& row) {
      return column < row.used && row.cells[column].text == cell.text;
    };
    const bool is_unit =
        numeric[column] && cell.kind == SampleCell::kText && cell.text.find_first_of("<>#") != 0;
    if (!(is_unit || cell.text == "-") || std::any_of(rows.begin() + 1, rows.end(), repeats)) {
      return false;
    }
  }
  return true;
}

// Lines above the table may be titles, but never numbers, nor names that touch the data.
absl::Status CheckSkippedRecords(const Source& source, const Sample& sample, const Heading& heading,
                                 size_t skipped, std::optional<bool> has_header) {
  for (size_t i = 0; i < skipped; ++i) {
    const SampleRecord& record = sample.records[i];
    if (record.cells[0].kind == SampleCell::kNumber && record.Count(SampleCell::kText) == 0) {
      return WrongCellCount(source, record.line, record.cells.size(), sample.width);
    }
  }
  if (heading.header || skipped == 0 || skipped == sample.records.size()) return absl::OkStatus();
  const SampleRecord& above = sample.records[skipped - 1];
  const SampleRecord& row = sample.records[skipped];
  if (above.used < 2 || above.stop != row.start || has_header == false) return absl::OkStatus();
  return source.Error(
      "line {} has {} cells but line {} has {}; give each column one name, and quote any cell that "
      "holds the separator, such as \"1,234\". If line {} is a title, pass --no-header",
      above.line, above.used, row.line, sample.width, above.line);
}

}  // namespace

absl::StatusOr<Heading> FindHeading(const Source& source, const Sample& sample,
                                    const std::optional<SampleRecord>& comment,
                                    std::optional<bool> has_header) {
  const Records records = sample.records;
  const HeaderSearch search(sample);
  Heading heading{.numeric = search.numeric()};
  const size_t plain_row = search.FirstPlainRow();
  const std::optional<size_t> above = search.BestHeaderAbove(plain_row);
  size_t top = above.value_or(plain_row);  // The first record that is not a title.
  const auto use_header = [&] {
    heading.header = records[top];
    heading.first_data = top + 1;
  };
  const bool comment_has_names =
      comment && comment->used == sample.width && comment->Count(SampleCell::kText) > 0;
  heading.first_data = top;
  if (has_header == false || top == records.size()) {
    // Every record from the top is data.
  } else if (top > 0 && IsHeaderWithoutCorner(sample, top - 1) &&
             (!above || records[top].Count(SampleCell::kNumber) > 0 ||
              records[top - 1].cells[0].quoted)) {
    --top;
    use_header();
    heading.header->cells.insert(heading.header->cells.begin(), SampleCell());
  } else if (above || search.QuotesItsNumbers(top) || (has_header == true && !comment_has_names)) {
    use_header();
  } else if (comment_has_names) {
    heading.header = comment;
  } else if (CountsColumns(records[top])) {
    const auto& last = records.back().cells;
    if (records[top].cells[0].kind == SampleCell::kNumber &&
        std::none_of(last.begin(), last.end(), IsFraction)) {
      return source.Error(
          "line {} counts upwards, and could be names or data; pass --header or "
          "--no-header",
          records[top].line);
    }
    use_header();
  } else if (MayNameColumns(records[top], records.subspan(top + 1))) {
    return source.Error(
        "line {} holds numbers in order that are unlike the rows below, and could be names, such "
        "as years or wavelengths, or data; pass --header or --no-header",
        records[top].line);
  }
  NADIR_RETURN_IF_ERROR(CheckSkippedRecords(source, sample, heading, top, has_header));
  if (heading.header && StartWithUnits(records.subspan(heading.first_data), heading.numeric)) {
    heading.units_line = records[heading.first_data++].line;
  }
  heading.has_row_names = heading.header && sample.width > 1 &&
                          heading.header->cells[0].text.empty() &&
                          StartWithRowNames(records.subspan(heading.first_data));
  return heading;
}

absl::Status WrongCellCount(const Source& source, int64_t line, size_t cells, size_t width) {
  return source.Error("line {}, column {}: the row has {} but the table has {}; {}", line,
                      std::min(cells, width) + 1, Counted(static_cast<int64_t>(cells), "cell"),
                      Counted(static_cast<int64_t>(width), "column"),
                      cells > width ? "quote any cell that holds the separator, such as \"1,234\""
                                    : "complete the row, or remove the line if it is not data");
}

}  // namespace nadir::io
