#include "tests/client/io/files.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace nadir {
namespace {

std::string ShownNumber(double value) { return std::isnan(value) ? "_" : fmt::format("{}", value); }

std::vector<std::string> CellsOf(const Dataset& dataset, int64_t row) {
  std::vector<std::string> cells;
  if (const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix)) {
    for (int64_t j = 0; j < dense->columns; ++j) {
      const int64_t at = dense->column_major ? j * dataset.rows + row : row * dense->columns + j;
      cells.push_back(ShownNumber(At(dense->values, at)));
    }
  }
  if (const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix)) {
    for (int64_t k = sparse->row_starts[row]; k < sparse->row_starts[row + 1]; ++k) {
      cells.push_back(fmt::format("{}:{}", sparse->indices[k], At(sparse->values, k)));
    }
  }
  for (const Column& column : dataset.columns) {
    if (const auto* text = std::get_if<Text>(&column.cells)) {
      cells.push_back(text->codes[row] < 0 ? "_" : "[" + text->levels[text->codes[row]] + "]");
    } else {
      cells.push_back(ShownNumber(At(std::get<Values>(column.cells), row)));
    }
  }
  return cells;
}

}  // namespace

FileTest::FileTest() : folder_(testing::TempDir() + "nadir-io-XXXXXX") {
  EXPECT_NE(mkdtemp(folder_.data()), nullptr);
}

FileTest::~FileTest() { std::filesystem::remove_all(folder_); }

std::string FileTest::Save(const std::string& name, std::string_view bytes) const {
  std::ofstream(Path(name), std::ios::binary) << bytes;
  return Path(name);
}

std::string FileTest::Load(const std::string& name) const {
  std::ifstream file(Path(name), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

int FileTest::CountFiles() const {
  return static_cast<int>(std::distance(std::filesystem::directory_iterator(folder_), {}));
}

std::string FileTest::Read(std::string_view bytes, const ReadOptions& options,
                           const std::string& name) const {
  return Shown(ReadInput(Save(name, bytes), options));
}

std::string FileTest::Notes(std::string_view bytes) const {
  return fmt::format("{}", fmt::join(ReadInput(Save("data.csv", bytes)).value().notes, "\n"));
}

std::string Shown(const absl::StatusOr<Input>& input) {
  if (!input.ok()) {
    EXPECT_EQ(input.status().code(), absl::StatusCode::kInvalidArgument);
    return "refused: " + std::string(input.status().message());
  }
  const Dataset& dataset = input->dataset;
  EXPECT_EQ(CheckStructure(dataset), absl::OkStatus());
  std::string shown;
  for (const Column& column : dataset.columns) shown += (shown.empty() ? "" : " ") + column.name;
  for (int64_t row = 0; row < dataset.rows; ++row) {
    shown += fmt::format("{}{}", shown.empty() ? "" : " / ", fmt::join(CellsOf(dataset, row), " "));
  }
  return shown;
}

}  // namespace nadir
