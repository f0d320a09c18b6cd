// Scoring packed genotypes, with markers matched by id and allele.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "core/prediction/score_sheet.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

enum class Counting { kSameAllele, kOtherAllele, kUnrelated };

// PLINK writes 0, and PLINK 2 a dot, for an allele that nobody in the file carries.
Counting CompareAlleles(std::string_view learned, std::string_view given) {
  const auto split = [](std::string_view both) {
    const size_t slash = std::min(both.find('/'), both.size());
    return std::pair(both.substr(0, slash), both.substr(std::min(slash + 1, both.size())));
  };
  const auto agree = [](std::string_view a, std::string_view b) {
    return a == b || a == "0" || b == "0" || a == "." || b == ".";
  };
  const auto [counted, other] = split(learned);
  const auto [first, second] = split(given);
  if (agree(counted, first) && agree(other, second)) return Counting::kSameAllele;
  if (agree(counted, second) && agree(other, first)) return Counting::kOtherAllele;
  return Counting::kUnrelated;
}

// Finds the markers that have a coefficient. Only their ids are indexed.
class MarkerFinder {
 public:
  MarkerFinder(const Encoding& encoding, std::span<const ScoreTerm> terms,
               const GenotypeMatrix& matrix)
      : encoding_(encoding), matrix_(matrix) {
    same_list_ = std::ranges::equal(encoding.markers, matrix.markers);
    if (same_list_) return;
    for (const ScoreTerm& term : terms) places_.try_emplace(encoding.markers[term.feature]);
    Index(encoding.markers, &Places::learned);
    Index(matrix.markers, &Places::given);
  }

  // The input's column with the feature's id and alleles, or -1.
  absl::StatusOr<int64_t> Find(int64_t feature) const {
    const auto related = [&](const std::string& alleles) {
      return CompareAlleles(encoding_.alleles[feature], alleles) != Counting::kUnrelated;
    };
    if (same_list_) return related(matrix_.alleles[feature]) ? feature : -1;
    const auto given = [&](int64_t j) { return related(matrix_.alleles[j]); };
    const auto learned = [&](int64_t j) { return related(encoding_.alleles[j]); };
    const Places& places = places_.at(encoding_.markers[feature]);
    const auto found = std::ranges::find_if(places.given, given);
    if (found == places.given.end()) return -1;
    if (std::ranges::count_if(places.given, given) > 1 ||
        std::ranges::count_if(places.learned, learned) > 1) {
      return Invalid(
          "several markers have the id {} and the alleles {}; give markers distinct ids, or list "
          "them exactly as in training",
          Quoted(encoding_.markers[feature]), Quoted(encoding_.alleles[feature]));
    }
    return *found;
  }

 private:
  struct Places {
    std::vector<int64_t> learned;
    std::vector<int64_t> given;
  };

  void Index(std::span<const std::string> markers, std::vector<int64_t> Places::*list) {
    for (int64_t j = 0; j < std::ssize(markers); ++j) {
      const auto found = places_.find(markers[j]);
      if (found != places_.end()) (found->second.*list).push_back(j);
    }
  }

  const Encoding& encoding_;
  const GenotypeMatrix& matrix_;
  bool same_list_ = false;
  std::unordered_map<std::string_view, Places> places_;
};

// Adds effects[code] to each person's score.
void AddCalls(std::span<const uint8_t> calls, const std::array<double, 4>& effects,
              std::span<double> scores) {
  std::array<std::array<double, 2>, 16> of_pair;
  for (size_t codes = 0; codes < 16; ++codes)
    of_pair[codes] = {effects[codes & 3], effects[codes >> 2]};
  size_t row = 0;
  for (; row + 4 <= scores.size(); row += 4) {
    const auto low = of_pair[calls[row / 4] & 15];
    const auto high = of_pair[calls[row / 4] >> 4];
    scores[row] += low[0];
    scores[row + 1] += low[1];
    scores[row + 2] += high[0];
    scores[row + 3] += high[1];
  }
  for (; row < scores.size(); ++row)
    scores[row] += effects[(calls[row / 4] >> (2 * (row % 4))) & 3];
}

}  // namespace

absl::Status AddGenotypes(ScoreSheet& sheet) {
  const Encoding& encoding = sheet.model().encoding;
  const auto& matrix = std::get<GenotypeMatrix>(sheet.dataset().matrix);
  const MarkerFinder finder(encoding, sheet.terms(), matrix);
  const size_t rows = sheet.dataset().rows;
  const size_t stride = (rows + 3) / 4;
  std::vector<std::string> absent;
  int64_t flipped = 0;
  for (std::span<const ScoreTerm> rest = sheet.terms(); !rest.empty();) {
    const int64_t feature = rest.front().feature;
    const std::span<const ScoreTerm> terms = sheet.TermsOf(feature);
    rest = rest.subspan(terms.size());
    const double mean = encoding.marker_means[feature];
    NADIR_ASSIGN_OR_RETURN(const int64_t column, finder.Find(feature));
    if (column < 0) {
      absent.push_back(
          fmt::format("{} ({})", encoding.markers[feature], encoding.alleles[feature]));
      for (size_t row = 0; row < rows; ++row) sheet.Add(row, terms, mean);
      continue;
    }
    const bool flip =
        CompareAlleles(encoding.alleles[feature], matrix.alleles[column]) == Counting::kOtherAllele;
    flipped += flip ? 1 : 0;
    for (const ScoreTerm& term : terms) {
      const double x = term.value;
      AddCalls(matrix.calls.subspan(column * stride, stride),
               {flip ? 0 : 2 * x, mean * x, x, flip ? 2 * x : 0},
               {&sheet.Score(0, term.output), rows});
    }
  }
  if (flipped > 0) {
    sheet.Note(fmt::format("swapped the alleles of {} to count as in training",
                           Counted(flipped, "marker")));
  }
  if (absent.empty()) return absl::OkStatus();
  const std::string lack = fmt::format("the input lacks {} of the model, or has other alleles: {}",
                                       Counted(std::ssize(absent), "marker"), Listed(absent));
  if (!sheet.imputes()) {
    return Invalid("{}; check the ids and the strand, or solve again with --missing impute", lack);
  }
  sheet.Note(lack + "; each takes its training mean");
  return absl::OkStatus();
}

}  // namespace nadir
