// PLINK 1 genotypes: calls in .bed, markers in .bim, people in .fam.

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "client/io/formats.h"
#include "client/io/levels.h"
#include "client/io/word_lines.h"

namespace nadir::io {
namespace {

constexpr size_t kBedHeaderBytes = 3;

// Opens the file beside `bed` with another extension, in either case, gzipped or not.
absl::StatusOr<Source> OpenCompanion(const Source& bed, const std::string& extension,
                                     Input& input) {
  std::filesystem::path base = bed.name();
  if (absl::AsciiStrToLower(base.extension().string()) == ".gz") base.replace_extension();
  const std::string stem = base.replace_extension();
  for (const std::string& ending :
       {extension, absl::AsciiStrToUpper(extension), extension + ".gz"}) {
    std::error_code error;
    if (!std::filesystem::exists(stem + ending, error)) continue;
    input.files.push_back(stem + ending);
    return Source::Open(stem + ending);
  }
  return bed.Error("needs {}{} beside it; keep the .bed, .bim and .fam files together", stem,
                   extension);
}

absl::Status ReadMarkers(const Source& bim, GenotypeMatrix& matrix, Dataset& dataset) {
  NADIR_ASSIGN_OR_RETURN(std::vector<Chunk> chunks, SplitIntoChunks(bim));
  std::vector<std::string> markers;
  std::vector<std::string> alleles;
  markers.reserve(chunks.back().first_line + chunks.back().line_ends);
  alleles.reserve(markers.capacity());
  for (WordLines lines(bim, std::move(chunks)); lines.Next();) {
    NADIR_RETURN_IF_ERROR(lines.Expect(6, "chromosome, id, centimorgans, position, A1, A2"));
    const auto& words = lines.words();
    markers.push_back(words[1] == "." ? fmt::format("{}:{}", words[0], words[3])
                                      : std::string(words[1]));
    alleles.emplace_back(words[4]).append("/").append(words[5]);
  }
  matrix.columns = std::ssize(markers);
  matrix.markers = dataset.Own(std::move(markers));
  matrix.alleles = dataset.Own(std::move(alleles));
  return absl::OkStatus();
}

absl::Status ReadPeople(const Source& fam, Input& input) {
  NADIR_ASSIGN_OR_RETURN(std::vector<Chunk> chunks, SplitIntoChunks(fam));
  std::vector<std::string> families;
  std::vector<std::string> people;
  std::vector<double> phenotypes;
  for (WordLines lines(fam, std::move(chunks)); lines.Next();) {
    NADIR_RETURN_IF_ERROR(lines.Expect(6, "family id, own id, father, mother, sex, phenotype"));
    const auto phenotype = ParseNumberOrMissing(lines.words()[5]);
    if (!phenotype)
      return lines.RefuseWord(5, "must be a number, or -9 or NA for a missing phenotype");
    families.push_back(CanonicalText(std::string(lines.words()[0])));
    people.push_back(CanonicalText(std::string(lines.words()[1])));
    phenotypes.push_back(*phenotype);
  }
  Dataset& dataset = input.dataset;
  dataset.rows = std::ssize(people);
  dataset.columns.push_back({"FID", MakeText(families, dataset)});
  dataset.columns.push_back({"IID", MakeText(people, dataset)});
  // A file without phenotypes has -9 or 0 throughout.
  const auto is_known = [](double value) {
    return !std::isnan(value) && value != -9 && value != 0;
  };
  if (std::any_of(phenotypes.begin(), phenotypes.end(), is_known)) {
    dataset.response = "phenotype";
    dataset.columns.push_back({dataset.response, Values(dataset.Own(std::move(phenotypes)))});
    MarkMissingPhenotypes(dataset.columns.back(), input);
  }
  return absl::OkStatus();
}

}  // namespace

void MarkMissingPhenotypes(Column& column, Input& input) {
  const auto* numbers = std::get_if<Values>(&column.cells);
  if (numbers == nullptr) return;
  std::vector<double> values(Size(*numbers));
  for (int64_t row = 0; row < std::ssize(values); ++row) values[row] = At(*numbers, row);
  const auto is_code = [](double value) {
    return std::isnan(value) || value == -9 || value == 0 || value == 1 || value == 2;
  };
  const bool case_control = std::all_of(values.begin(), values.end(), is_code) &&
                            std::find(values.begin(), values.end(), 2) != values.end();
  int64_t marked = 0;
  for (double& value : values) {
    if (value != -9 && !(case_control && value == 0)) continue;
    value = kMissingNumber;
    ++marked;
  }
  if (marked == 0) return;
  column.cells = Values(input.dataset.Own(std::move(values)));
  input.notes.push_back(fmt::format(
      "column {}: {} is PLINK's code for missing, and {} of {} people have it", Quoted(column.name),
      case_control ? "0 or -9" : "-9", marked, input.dataset.rows));
}

absl::StatusOr<Input> ReadPlink(const Source& bed) {
  const std::string_view bytes = bed.bytes();
  if (bytes.size() < kBedHeaderBytes || !bytes.starts_with(kBedMagic)) {
    return bed.Error("is not a PLINK genotype file; make one with plink --make-bed");
  }
  if (bytes[2] != 1) {
    return bed.Error("is not stored marker by marker; convert it with plink --make-bed");
  }
  Input input{.description = "PLINK genotypes"};
  GenotypeMatrix matrix;
  NADIR_ASSIGN_OR_RETURN(const Source bim, OpenCompanion(bed, ".bim", input));
  NADIR_ASSIGN_OR_RETURN(const Source fam, OpenCompanion(bed, ".fam", input));
  NADIR_RETURN_IF_ERROR(ReadMarkers(bim, matrix, input.dataset));
  NADIR_RETURN_IF_ERROR(ReadPeople(fam, input));
  const size_t call_bytes = (input.dataset.rows + 3) / 4 * matrix.columns;
  if (bytes.size() != kBedHeaderBytes + call_bytes) {
    return bed.Error(
        "has {} bytes, but the {} people of {} and the {} markers of {} need {}; use "
        "the three files that PLINK wrote together",
        bytes.size(), input.dataset.rows, fam.name(), matrix.columns, bim.name(),
        kBedHeaderBytes + call_bytes);
  }
  bed.LendTo(input.dataset);
  matrix.calls = {reinterpret_cast<const uint8_t*>(bytes.data()) + kBedHeaderBytes, call_bytes};
  input.dataset.matrix = matrix;
  return input;
}

}  // namespace nadir::io
