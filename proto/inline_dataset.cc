// Datasets written out as numbers and strings.
#include <unordered_map>

#include "core/types/status.h"
#include "proto/dataset.h"
#include "proto/translate.h"
#include "proto/wire.h"

namespace nadir {
namespace {

Text CodeText(const v1::InlineColumn& column, Dataset& owner) {
  std::unordered_map<std::string_view, int32_t> known = {{"", -1}};
  std::vector<int32_t> codes;
  std::vector<std::string> levels;
  for (const std::string& cell : column.text()) {
    const auto [entry, added] = known.try_emplace(cell, static_cast<int32_t>(levels.size()));
    if (added) levels.push_back(cell);
    codes.push_back(entry->second);
  }
  return {owner.Own(std::move(codes)), owner.Own(std::move(levels))};
}

}  // namespace

absl::StatusOr<Dataset> FromProto(const v1::InlineDataset& message) {
  Dataset dataset{.response = message.response()};
  if (message.has_dense()) {
    const auto& dense = message.dense();
    if (dense.columns() < 1 || dense.values_size() % dense.columns() != 0) {
      return Invalid("data.dense.columns: {} values do not make rows of {}", dense.values_size(),
                     dense.columns());
    }
    dataset.rows = dense.values_size() / dense.columns();
    dataset.matrix = DenseMatrix{dense.columns(), false, dataset.Own(ToVector(dense.values()))};
  } else if (message.has_sparse()) {
    const auto& sparse = message.sparse();
    if (sparse.row_starts_size() < 2) {
      return Invalid("data.sparse.row_starts: needs one more value than there are rows");
    }
    dataset.rows = sparse.row_starts_size() - 1;
    dataset.matrix = SparseMatrix{sparse.columns(), dataset.Own(ToVector(sparse.row_starts())),
                                  dataset.Own(ToVector(sparse.indices())),
                                  dataset.Own(ToVector(sparse.values())), sparse.first_index()};
  } else if (!message.columns().empty()) {
    dataset.rows = message.columns(0).numbers_size() + message.columns(0).text_size();
  }
  for (const v1::InlineColumn& column : message.columns()) {
    if (column.text().empty()) {
      dataset.columns.push_back({column.name(), Values(dataset.Own(ToVector(column.numbers())))});
    } else if (column.numbers().empty()) {
      dataset.columns.push_back({column.name(), CodeText(column, dataset)});
    } else {
      return Invalid("data.columns: '{}' has both numbers and text", column.name());
    }
  }
  for (const v1::InlineArray& array : message.arrays()) {
    if (dataset.annex.Find(array.name()) != nullptr)
      return Invalid("data.arrays: the name '{}' is used twice", array.name());
    dataset.annex.arrays[array.name()] =
        Tensor::Of(ToVector(array.values()), ToVector(array.shape()));
  }
  for (const v1::TextList& list : message.texts()) AddTexts(list, dataset.annex);
  if (const absl::Status sound = CheckStructure(dataset); !sound.ok()) {
    return Invalid("data.{}", std::string(sound.message()));
  }
  return dataset;
}

int64_t CopyRows(const Dataset& table, int64_t first,
                 google::protobuf::RepeatedPtrField<v1::InlineColumn>& columns) {
  for (const Column& column : table.columns) columns.Add()->set_name(column.name);
  int64_t row = first;
  for (size_t bytes = 0; row < table.rows && bytes < kChunkBytes; ++row) {
    for (int k = 0; k < columns.size(); ++k) {
      bytes += sizeof(double);
      if (const auto* text = std::get_if<Text>(&table.columns[k].cells)) {
        std::string& cell = *columns[k].add_text();
        if (text->codes[row] >= 0) cell = text->levels[text->codes[row]];
        bytes += cell.size();
      } else {
        columns[k].add_numbers(At(std::get<Values>(table.columns[k].cells), row));
      }
    }
  }
  return row;
}

}  // namespace nadir
