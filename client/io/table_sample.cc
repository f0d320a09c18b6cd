#include "client/io/table_sample.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "client/io/readings.h"

namespace nadir::io {
namespace {

constexpr size_t kMaxRecords = 200;
// A wide table gives all the evidence needed in a few records past this many bytes.
constexpr ptrdiff_t kEnoughBytes = 128 << 10;
constexpr int kRecordsPastEnough = 3;
// Above this Score, every record fits and most of the text is numbers.
constexpr double kAllFitWithNumbers = 3.5;

SampleCell Classify(const Cell& cell) {
  SampleCell classified{cell};
  if (cell.text.empty()) return classified;
  if (const auto number = ParseNumberOrMissing(cell.text)) {
    classified.kind = std::isnan(*number) ? SampleCell::kMissing : SampleCell::kNumber;
  } else {
    classified.kind = Readings(cell.text).IsNumber() ? SampleCell::kNumber : SampleCell::kText;
  }
  return classified;
}

// Each record votes, with its filled cells, for the widths that it fits.
size_t LikeliestWidth(const std::vector<SampleRecord>& records) {
  std::map<size_t, size_t> votes;
  for (const SampleRecord& record : records) votes[std::max<size_t>(record.used, 1)] = 0;
  for (const SampleRecord& record : records) {
    const size_t filled = record.cells.size() - record.Count(SampleCell::kEmpty);
    for (auto& [width, count] : votes) count += record.Fits(width) ? filled : 0;
  }
  const auto best = std::max_element(
      votes.begin(), votes.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return best == votes.end() ? 1 : best->first;
}

// The right separator gives records of one width, and sets numbers free. Numbers count by their
// length, or cutting the 5 off "a;b;1,5" would look better than three cells. 0 for a separator that
// parts too few of the later records to be one at all.
double Score(const Sample& sample, bool named_delimited) {
  const auto later = std::span(sample.records).subspan(sample.records.size() / 2);
  const auto is_parted = [](const SampleRecord& record) { return record.cells.size() > 1; };
  if (later.empty() ||
      2 * std::count_if(later.begin(), later.end(), is_parted) < std::ssize(later)) {
    return 0;
  }
  size_t fitting = 0;
  size_t numbers = 0;
  size_t texts = 0;
  size_t number_bytes = 0;
  size_t bytes = 0;
  for (const SampleRecord& record : sample.records) {
    fitting += record.Fits(sample.width) ? 1 : 0;
    numbers += record.Count(SampleCell::kNumber);
    texts += record.Count(SampleCell::kText);
    for (const SampleCell& cell : record.cells) {
      number_bytes += cell.kind == SampleCell::kNumber ? cell.text.size() : 0;
      bytes += cell.text.size();
    }
  }
  const auto share = [](size_t part, size_t whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<size_t>(whole, 1));
  };
  const bool all_fit = fitting == sample.records.size();
  const double score = share(fitting, sample.records.size()) + share(number_bytes, bytes);
  // More than any score, so a separator that fits every record beats one that does not.
  const double for_fitting = all_fit && sample.width > 1 ? 2 : 0;
  if (sample.separator != kBlanks) return score + for_fitting;
  // Spaces occur in all sorts of text, so they need a clear lead.
  constexpr double kLead = 0.25;
  const bool may_be_words = named_delimited ? 2 * numbers <= texts + numbers : numbers == 0;
  if (may_be_words) return all_fit ? score - kLead : 0;
  return score + for_fitting - kLead;
}

// Numbers such as 1,5 would pass for two columns, were it not for the one name above them.
bool IsOneColumnWithDecimalCommas(const Sample& whole_lines, std::optional<char> decimal_mark) {
  const auto is_number = [](const SampleRecord& record) {
    return record.cells.size() == 1 && ParseNumberOrMissing(record.cells[0].text, ',');
  };
  const auto& records = whole_lines.records;
  if (records.empty() || decimal_mark == '.' ||
      !std::all_of(records.begin() + 1, records.end(), is_number)) {
    return false;
  }
  if (is_number(records[0])) return decimal_mark == ',';
  const std::string_view name(records[0].start, records[0].stop);
  return records.size() > 1 && name.find(',') == std::string_view::npos;
}

}  // namespace

size_t SampleRecord::Count(SampleCell::Kind kind) const {
  return std::count_if(cells.begin(), cells.end(),
                       [&](const SampleCell& cell) { return cell.kind == kind; });
}

Sample TakeSample(std::string_view text, int64_t line, char separator) {
  Sample sample{.separator = separator};
  CellScanner scanner(text, line, separator, /*skip_comments=*/true);
  int past_enough = 0;
  while (sample.records.size() < kMaxRecords && past_enough < kRecordsPastEnough &&
         scanner.NextRecord()) {
    SampleRecord& record = sample.records.emplace_back();
    record.start = scanner.position();
    record.line = scanner.line();
    while (scanner.HasCell()) {
      record.cells.push_back(Classify(scanner.NextCell()));
      if (record.cells.back().kind != SampleCell::kEmpty) record.used = record.cells.size();
    }
    record.stop = scanner.position();
    if (record.stop - text.begin() > kEnoughBytes) ++past_enough;
  }
  sample.broken_quote = scanner.broken_quote();
  sample.width = LikeliestWidth(sample.records);
  return sample;
}

Sample TakeBestSample(std::string_view text, int64_t line, bool named_delimited,
                      std::optional<char> decimal_mark) {
  // Semicolons also serve for a table of one column, where a comma is a decimal mark or text.
  Sample best = TakeSample(text, line, ';');
  if (best.records.empty() || IsOneColumnWithDecimalCommas(best, decimal_mark)) return best;
  const std::string_view sampled(text.begin(), best.records.back().stop);
  if (sampled.find("::") != std::string_view::npos &&
      sampled.find_first_of(",;|\t") == std::string_view::npos) {
    Sample sample = TakeSample(text, line, kColons);
    if (Score(sample, named_delimited) > kAllFitWithNumbers) return sample;
  }
  double best_score = Score(best, named_delimited);
  for (const char separator : {'\t', ',', '|', kBlanks}) {
    const auto occurs = [&](char wanted) { return sampled.find(wanted) != std::string_view::npos; };
    if (!occurs(separator) && !(separator == kBlanks && occurs('\t'))) continue;
    Sample sample = TakeSample(text, line, separator);
    const double score = Score(sample, named_delimited);
    if (score > best_score) {
      best = std::move(sample);
      best_score = score;
    }
  }
  return best;
}

}  // namespace nadir::io
