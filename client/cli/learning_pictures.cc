#include "client/cli/learning_pictures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "client/cli/console.h"
#include "client/cli/exit_code.h"
#include "client/cli/inputs.h"
#include "client/cli/presentation.h"
#include "core/prediction/learned_rows.h"
#include "core/types/status.h"
#include "core/types/wording.h"
#include "plot/learning.h"
#include "plot/tiles.h"

namespace nadir::cli {
namespace {

using Shape = std::optional<plot::TileShape>;

plot::Figure Headed(plot::Figure figure, std::string title, const Model& model,
                    const Arguments& arguments) {
  figure.title = arguments.title.value_or(std::move(title));
  if (!figure.title.empty()) figure.subtitle = PresentationOf(model).InWords(model);
  return figure;
}

Shape SquareShape(const Encoding& encoding) {
  constexpr int64_t kLeastSide = 5;  // A table of 9 or 16 columns is seldom an image.
  const int64_t side = std::llround(std::sqrt(encoding.features));
  const bool has_text = std::ranges::any_of(
      encoding.columns, [](const ColumnEncoding& column) { return !column.levels.empty(); });
  if (has_text || side < kLeastSide || side * side != encoding.features) return std::nullopt;
  return plot::TileShape{side, side};
}

// Absent for rows that are no images.
absl::StatusOr<Shape> ShapeOf(const Encoding& encoding, const Arguments& arguments) {
  const std::vector<double>& sides = arguments.spec.matrix.shape;
  if (sides.empty()) return SquareShape(encoding);
  const auto is_side = [](double side) { return side >= 1 && side == std::floor(side); };
  if (sides.size() != 2 || !std::ranges::all_of(sides, is_side))
    return Invalid("--shape: give an image's height and width, such as 28,28");
  const double pixels = sides[0] * sides[1];
  const auto features = static_cast<double>(encoding.features);
  // A sparse file does not mention its last pixels if they are always 0.
  const double most = encoding.kind == InputKind::kSparse ? 2 * features : features;
  if (pixels < features || pixels > most) {
    return Invalid("--shape: {} x {} is {} pixels, but the model has {}", sides[0], sides[1],
                   pixels, Counted(encoding.features, "feature"));
  }
  if (sides[0] == 1) return Shape();
  return Shape({std::llround(sides[0]), std::llround(sides[1])});
}

std::vector<double> Pattern(const Tensor& patterns, FeatureAxis axis, int64_t k) {
  const int64_t columns = patterns.shape[1];
  std::vector<double> values(patterns.shape[axis == FeatureAxis::kLast ? 1 : 0]);
  for (int64_t j = 0; j < std::ssize(values); ++j)
    values[j] = patterns[axis == FeatureAxis::kLast ? k * columns + j : j * columns + k];
  return values;
}

std::string Coverage(int64_t shown, int64_t count, std::string_view noun, const Shape& shape,
                     const Arguments& arguments) {
  std::string note =
      shown < count ? fmt::format("The first {} of {}. ", shown, Counted(count, noun)) : "";
  if (!shape && arguments.spec.matrix.shape.empty())
    note += "If the rows are images, give their height and width with --shape M,N.";
  return note;
}

// Leaves alone a matrix that is not stored by rows.
Dataset FirstRows(Dataset dataset, int64_t rows) {
  const auto cut = [](Values& values, int64_t size) {
    values = std::visit([&](auto all) { return Values(all.first(size)); }, values);
  };
  auto* dense = std::get_if<DenseMatrix>(&dataset.matrix);
  if (auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix)) {
    sparse->row_starts = sparse->row_starts.first(rows + 1);
    sparse->indices = sparse->indices.first(sparse->row_starts.back());
    cut(sparse->values, sparse->row_starts.back());
  } else if (dense != nullptr && !dense->column_major) {
    cut(dense->values, rows * dense->columns);
  } else if (!dataset.IsTable()) {
    return dataset;
  }
  for (Column& column : dataset.columns) {
    if (auto* text = std::get_if<Text>(&column.cells)) {
      text->codes = text->codes.first(rows);
    } else {
      cut(std::get<Values>(column.cells), rows);
    }
  }
  if (!dataset.lines.empty()) dataset.lines = dataset.lines.first(rows);
  dataset.rows = rows;
  return dataset;
}

}  // namespace

std::string DrawLearning(const Model& model, const Arguments& arguments,
                         const ValidationCurve& validation) {
  plot::LearningCurves curves = {.measure = validation.measure,
                                 .kept_epoch = validation.best_epoch};
  for (const TracePoint& point : model.trace)
    curves.loss.push_back({static_cast<double>(point.iteration), point.objective});
  for (int64_t k = 0; validation.scores != nullptr && k < validation.scores->size(); ++k)
    curves.scores.push_back({static_cast<double>(k + 1), (*validation.scores)[k]});
  plot::Figure figure = plot::LearningFigure(curves);
  const Summary& summary = model.summary;
  figure.note =
      fmt::format("{}: {} after {} and {:.3g} s.", summary.algorithm, Name(summary.status),
                  Counted(summary.iterations, "epoch"), summary.solve_seconds);
  return plot::RenderSvg(Headed(std::move(figure), "Learning curves", model, arguments));
}

absl::StatusOr<std::string> DrawTiles(const Model& model, const Arguments& arguments,
                                      const Tensor& patterns, FeatureAxis axis, std::string title,
                                      std::string_view noun) {
  NADIR_ASSIGN_OR_RETURN(const Shape shape, ShapeOf(model.encoding, arguments));
  const int64_t count = patterns.shape[axis == FeatureAxis::kLast ? 0 : 1];
  std::vector<plot::Tile> tiles(std::min<size_t>(count, plot::MostTiles(shape, false)));
  for (int64_t k = 0; k < std::ssize(tiles); ++k)
    tiles[k] = {fmt::format("{} {}", noun, k + 1), Pattern(patterns, axis, k)};
  const plot::Figure page = {.note = Coverage(std::ssize(tiles), count, noun, shape, arguments)};
  return plot::RenderTiles(Headed(page, std::move(title), model, arguments), tiles, shape);
}

absl::StatusOr<std::string> DrawReconstructions(const Model& model, const Arguments& arguments) {
  if (!arguments.input) {
    return Invalid("--kind reconstructions: a model holds no rows; name a file of them after {}",
                   *arguments.model);
  }
  NADIR_ASSIGN_OR_RETURN(const Shape shape, ShapeOf(model.encoding, arguments));
  NADIR_ASSIGN_OR_RETURN(const Input input, ReadFor(model, arguments));
  const int64_t count = input.dataset.rows;
  const int64_t shown =
      std::min({count, kRowsToDraw, static_cast<int64_t>(plot::MostTiles(shape, true))});
  const absl::StatusOr<Predictions> result = Predict(model, FirstRows(input.dataset, shown));
  NADIR_RETURN_IF_ERROR(Blame(InputSource(arguments).Name(), result.status()));
  for (const std::string& note : result->notes) Tell("Note: " + note);
  std::vector<plot::Tile> tiles(shown);
  for (int64_t i = 0; i < shown; ++i) {
    tiles[i] = {input.dataset.Place(i),
                Pattern(*result->annex.Find(kOriginalsArray), FeatureAxis::kLast, i),
                Pattern(*result->annex.Find(kRebuiltArray), FeatureAxis::kLast, i)};
  }
  const plot::Figure page = {.note = Coverage(shown, count, "row", shape, arguments)};
  return plot::RenderTiles(Headed(page, "Reconstructions", model, arguments), tiles, shape);
}

}  // namespace nadir::cli
