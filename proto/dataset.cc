// Schemas and raw arrays.
#include "proto/dataset.h"

#include <algorithm>
#include <set>

#include "core/types/status.h"
#include "proto/file_mark.h"
#include "proto/translate.h"
#include "proto/wire.h"

namespace nadir {
namespace {

using Schema = v1::DatasetSchema;

absl::Status CheckDimension(std::string_view field, int64_t size) {
  if (size >= 1 && size <= kMaxDimension) return absl::OkStatus();
  return Invalid("schema.{}: must be from 1 to {}, not {}", field, kMaxDimension, size);
}

struct ArrayShape {
  int64_t count;
  int64_t width;
};

absl::StatusOr<std::vector<ArrayShape>> MatrixShapes(const Schema& schema) {
  using Shapes = std::vector<ArrayShape>;
  const int64_t rows = schema.rows();
  if (schema.has_dense()) {
    NADIR_RETURN_IF_ERROR(CheckDimension("dense.columns", schema.dense().columns()));
    return Shapes{{rows * schema.dense().columns(), Width(schema.dense().precision())}};
  }
  if (schema.has_sparse()) {
    const Schema::Sparse& sparse = schema.sparse();
    NADIR_RETURN_IF_ERROR(CheckDimension("sparse.columns", sparse.columns()));
    if (sparse.entries() < 0) return Invalid("schema.sparse.entries: must not be negative");
    return Shapes{{rows + 1, sizeof(int64_t)},
                  {sparse.entries(), sizeof(int32_t)},
                  {sparse.entries(), Width(sparse.precision())}};
  }
  if (schema.has_genotypes()) {
    NADIR_RETURN_IF_ERROR(CheckDimension("genotypes.columns", schema.genotypes().columns()));
    return Shapes{{(rows + 3) / 4 * schema.genotypes().columns(), 1}};
  }
  return Shapes{};
}

// Hands out arrays in order.
class ArrayCursor {
 public:
  explicit ArrayCursor(std::span<const std::string_view> arrays) : next_(arrays.begin()) {}

  template <class T>
  std::span<const T> Take() {
    const std::string_view bytes = *next_++;
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  Values TakeValues(v1::Precision precision) {
    return precision == v1::PRECISION_FLOAT32 ? Values(Take<float>()) : Values(Take<double>());
  }

 private:
  std::span<const std::string_view>::iterator next_;
};

// Sends the schema's lists in pieces, after the rest of it.
bool SendSchema(Schema schema, const std::function<bool(v1::DatasetChunk&)>& send) {
  Schema lists;
  lists.mutable_columns()->Swap(schema.mutable_columns());
  lists.mutable_levels()->Swap(schema.mutable_levels());
  lists.mutable_markers()->Swap(schema.mutable_markers());
  lists.mutable_alleles()->Swap(schema.mutable_alleles());
  size_t bytes = 0;
  const auto flush = [&] {
    v1::DatasetChunk chunk;
    chunk.mutable_schema()->Swap(&schema);
    bytes = 0;
    return send(chunk);
  };
  const auto move_list = [&](auto* (Schema::*list)()) {
    for (auto& entry : *(lists.*list)()) {
      bytes += 16;  // At least the tags and sizes around an entry.
      if constexpr (requires { entry.name(); }) {
        bytes += entry.name().size();
      } else {
        bytes += entry.size();
      }
      (schema.*list)()->Add(std::move(entry));
      if (bytes >= kChunkBytes && !flush()) return false;
    }
    return true;
  };
  using Columns = google::protobuf::RepeatedPtrField<Schema::Column>* (Schema::*)();
  using Strings = google::protobuf::RepeatedPtrField<std::string>* (Schema::*)();
  return move_list(Columns{&Schema::mutable_columns}) &&
         move_list(Strings{&Schema::mutable_levels}) &&
         move_list(Strings{&Schema::mutable_markers}) &&
         move_list(Strings{&Schema::mutable_alleles}) && flush();
}

}  // namespace

v1::Precision PrecisionOf(const Values& values) {
  return std::holds_alternative<std::span<const float>>(values) ? v1::PRECISION_FLOAT32
                                                                : v1::PRECISION_FLOAT64;
}

int64_t Width(v1::Precision precision) { return precision == v1::PRECISION_FLOAT32 ? 4 : 8; }

std::string_view ValueBytes(const Values& values) {
  return std::visit([](auto span) { return BytesOf(span); }, values);
}

void AddTexts(const v1::TextList& list, Annex& annex) {
  std::vector<std::string>& texts = annex.texts[list.name()];
  texts.insert(texts.end(), list.entries().begin(), list.entries().end());
}

Schema SchemaOf(const Dataset& dataset) {
  Schema schema;
  schema.set_rows(dataset.rows);
  schema.set_response(dataset.response);
  if (const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix)) {
    schema.mutable_dense()->set_columns(dense->columns);
    schema.mutable_dense()->set_precision(PrecisionOf(dense->values));
    schema.mutable_dense()->set_column_major(dense->column_major);
  } else if (const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix)) {
    Schema::Sparse& shape = *schema.mutable_sparse();
    shape.set_columns(sparse->columns);
    shape.set_precision(PrecisionOf(sparse->values));
    shape.set_entries(std::ssize(sparse->indices));
    shape.set_first_index(sparse->first_index);
  } else if (const auto* genotypes = std::get_if<GenotypeMatrix>(&dataset.matrix)) {
    schema.mutable_genotypes()->set_columns(genotypes->columns);
    Assign(genotypes->markers, schema.mutable_markers());
    Assign(genotypes->alleles, schema.mutable_alleles());
  }
  for (const Column& column : dataset.columns) {
    Schema::Column& entry = *schema.add_columns();
    entry.set_name(column.name);
    if (const auto* text = std::get_if<Text>(&column.cells)) {
      entry.set_text_levels(std::ssize(text->levels));
      schema.mutable_levels()->Add(text->levels.begin(), text->levels.end());
    } else {
      entry.set_numbers(PrecisionOf(std::get<Values>(column.cells)));
    }
  }
  for (const auto& [name, array] : dataset.annex.arrays) {
    Schema::Array& entry = *schema.add_arrays();
    entry.set_name(name);
    Assign(array.shape, entry.mutable_shape());
    entry.set_precision(PrecisionOf(array.values));
  }
  for (const auto& [name, texts] : dataset.annex.texts) {
    v1::TextList& entry = *schema.add_texts();
    entry.set_name(name);
    Assign(texts, entry.mutable_entries());
  }
  return schema;
}

std::vector<std::string_view> ArraysOf(const Dataset& dataset) {
  std::vector<std::string_view> arrays;
  if (const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix)) {
    arrays = {ValueBytes(dense->values)};
  } else if (const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix)) {
    arrays = {BytesOf(sparse->row_starts), BytesOf(sparse->indices), ValueBytes(sparse->values)};
  } else if (const auto* genotypes = std::get_if<GenotypeMatrix>(&dataset.matrix)) {
    arrays = {BytesOf(genotypes->calls)};
  }
  for (const Column& column : dataset.columns) {
    const auto* text = std::get_if<Text>(&column.cells);
    arrays.push_back(text ? BytesOf(text->codes) : ValueBytes(std::get<Values>(column.cells)));
  }
  for (const auto& [name, array] : dataset.annex.arrays) arrays.push_back(ValueBytes(array.values));
  return arrays;
}

int64_t ArrayBytes(const Dataset& dataset) {
  int64_t bytes = 0;
  for (std::string_view array : ArraysOf(dataset)) bytes += std::ssize(array);
  return bytes;
}

absl::StatusOr<std::vector<int64_t>> ArraySizes(const Schema& schema) {
  NADIR_RETURN_IF_ERROR(CheckDimension("rows", schema.rows()));
  NADIR_ASSIGN_OR_RETURN(std::vector<ArrayShape> shapes, MatrixShapes(schema));
  int64_t levels_left = schema.levels_size();
  for (const Schema::Column& column : schema.columns()) {
    if (column.text_levels() < 0 || column.text_levels() > levels_left) {
      return Invalid("schema.levels: has too few entries for column '{}'", column.name());
    }
    levels_left -= column.text_levels();
    shapes.push_back({schema.rows(), column.has_text_levels() ? 4 : Width(column.numbers())});
  }
  if (levels_left != 0) return Invalid("schema.levels: {} belong to no column", levels_left);
  std::set<std::string_view> names;
  for (const Schema::Array& array : schema.arrays()) {
    if (!names.insert(array.name()).second)
      return Invalid("schema.arrays: the name '{}' is used twice", array.name());
    const int64_t count = CountEntries(ToVector(array.shape()));
    if (count < 0) return Invalid("schema.arrays: the shape of '{}' is impossible", array.name());
    shapes.push_back({count, Width(array.precision())});
  }
  std::vector<int64_t> sizes;
  int64_t room = kMaxDatasetBytes;
  for (const ArrayShape& shape : shapes) {
    if (shape.count > room / shape.width) {
      return Invalid("schema: the data is over the limit of {} GiB", kMaxDatasetBytes >> 30);
    }
    room -= sizes.emplace_back(shape.count * shape.width);
  }
  return sizes;
}

Dataset Assemble(const Schema& schema, std::span<const std::string_view> arrays) {
  Dataset dataset{.rows = schema.rows(), .response = schema.response()};
  ArrayCursor cursor(arrays);
  if (schema.has_dense()) {
    dataset.matrix = DenseMatrix{schema.dense().columns(), schema.dense().column_major(),
                                 cursor.TakeValues(schema.dense().precision())};
  } else if (schema.has_sparse()) {
    dataset.matrix =
        SparseMatrix{schema.sparse().columns(), cursor.Take<int64_t>(), cursor.Take<int32_t>(),
                     cursor.TakeValues(schema.sparse().precision()), schema.sparse().first_index()};
  } else if (schema.has_genotypes()) {
    dataset.matrix = GenotypeMatrix{schema.genotypes().columns(), cursor.Take<uint8_t>(),
                                    dataset.Own(ToVector(schema.markers())),
                                    dataset.Own(ToVector(schema.alleles()))};
  }
  std::span<const std::string> levels = dataset.Own(ToVector(schema.levels()));
  for (const Schema::Column& column : schema.columns()) {
    if (column.has_text_levels()) {
      dataset.columns.push_back(
          {column.name(), Text{cursor.Take<int32_t>(), levels.first(column.text_levels())}});
      levels = levels.subspan(column.text_levels());
    } else {
      dataset.columns.push_back({column.name(), cursor.TakeValues(column.numbers())});
    }
  }
  for (const Schema::Array& array : schema.arrays()) {
    dataset.annex.arrays[array.name()] = {ToVector(array.shape()),
                                          cursor.TakeValues(array.precision())};
  }
  for (const v1::TextList& list : schema.texts()) AddTexts(list, dataset.annex);
  return dataset;
}

bool SendChunks(const Dataset& dataset, const std::function<bool(v1::DatasetChunk&)>& send,
                int64_t skip) {
  if (!SendSchema(SchemaOf(dataset), send)) return false;
  v1::DatasetChunk chunk;
  for (std::string_view array : ArraysOf(dataset)) {
    const int64_t skipped = std::min(skip, std::ssize(array));
    array.remove_prefix(skipped);
    skip -= skipped;
    while (!array.empty()) {
      const std::string_view part = array.substr(0, kChunkBytes - chunk.data().size());
      chunk.mutable_data()->append(part);
      array.remove_prefix(part.size());
      if (chunk.data().size() < kChunkBytes) continue;
      if (!send(chunk)) return false;
      chunk.Clear();
    }
  }
  return chunk.data().empty() || send(chunk);
}

}  // namespace nadir
