// Each user's best items among those that the model saw no rating of.
#include <absl/algorithm/container.h>

#include "core/completion/uses.h"
#include "core/encoding/columns.h"
#include "core/linalg/gemm.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

struct Pick {
  double score;
  int32_t column;

  // The better comes first, and of equals the earlier column.
  bool operator<(const Pick& other) const {
    return score != other.score ? score > other.score : column < other.column;
  }
};

struct Users {
  std::span<const std::string> names;
  std::vector<int32_t> codes;  // Into `names`.
  std::vector<int32_t> lines;
};

// Those that the dataset names, each once and in its order, or else all.
absl::StatusOr<Users> ListUsers(const CompletedMatrix& matrix, const Dataset& dataset,
                                Dataset& owner) {
  Users users;
  if (dataset.rows == 0) {
    users = {owner.Own(matrix.rows.Names()), std::vector<int32_t>(matrix.rows.size())};
    absl::c_iota(users.codes, 0);
    users.lines = users.codes;
    return users;
  }
  std::optional<Column> column = FindRole(matrix.model, dataset, RatingRole::kRows, owner);
  if (!column && dataset.MatrixColumns() + std::ssize(dataset.columns) == 1)
    column =
        FindColumn(dataset, dataset.IsTable() ? dataset.columns[0].name : PositionName(0), owner);
  if (!column) {
    return Invalid(
        "--top needs the users in the column {}, but {}; add it, or give no INPUT for all",
        Quoted(OutputName(matrix.model, RatingRole::kRows)), DescribeColumns(dataset));
  }
  NADIR_ASSIGN_OR_RETURN(const FoundIds found, FindIds(matrix.rows, dataset, *column, owner));
  const Text& text = std::get<Text>(found.column.cells);
  users.names = text.levels;
  std::vector<bool> is_listed(text.levels.size());
  for (int64_t row = 0; row < dataset.rows; ++row) {
    const int32_t code = text.codes[row];
    if (code < 0) {
      return Invalid("{}, column {}: the id is missing; fill it in or remove the row",
                     dataset.Place(row), Quoted(column->name));
    }
    if (is_listed[code]) continue;
    is_listed[code] = true;
    users.codes.push_back(code);
    users.lines.push_back(found.lines[row]);
  }
  return users;
}

// The best `count` of the scores that are above minus infinity, in order.
std::vector<Pick> PickBest(const Eigen::Ref<const Vector>& scores, Index count) {
  std::vector<Pick> heap;  // With the worst on top.
  double bar = -kInfinity;
  for (int32_t j = 0; j < scores.size(); ++j) {
    if (!(scores[j] > bar)) continue;
    if (std::ssize(heap) == count) {
      absl::c_pop_heap(heap);
      heap.pop_back();
    }
    heap.push_back({scores[j], j});
    absl::c_push_heap(heap);
    if (std::ssize(heap) == count) bar = heap.front().score;
  }
  absl::c_sort_heap(heap);
  return heap;
}

// The scores of a few users at a time are one matrix product.
std::vector<std::vector<Pick>> PickForAll(const CompletedMatrix& matrix,
                                          std::span<const int32_t> lines, Index count) {
  const Index width = matrix.columns.size();
  const Index batch = std::clamp<Index>((1 << 20) / width, 8, 128);
  std::vector<std::vector<Pick>> picks(lines.size());
  ForEachRange(std::ssize(lines), static_cast<double>(std::ssize(lines) * width), [&](Range range) {
    Block scores;
    for (Index first = range.begin; first < range.end; first += batch) {
      const auto users = lines.subspan(first, std::min(batch, range.end - first));
      Block weights = Block::Zero(matrix.s.size(), std::ssize(users));
      scores.resize(width, weights.cols());
      for (Index k = 0; k < weights.cols(); ++k) {
        if (users[k] != Axis::kUnknown)
          weights.col(k) = matrix.u.col(users[k]).cwiseProduct(matrix.s);
      }
      Gemm(StridesOf(matrix.v).Transposed(), StridesOf(weights), scores);
      for (Index k = 0; k < weights.cols(); ++k) {
        scores.col(k) = scores.col(k).array() * matrix.offsets.scales.array() +
                        matrix.offsets.columns.array() + matrix.Baseline(users[k], Axis::kUnknown);
        if (users[k] != Axis::kUnknown) {
          for (const int32_t seen : matrix.KnownColumns(users[k])) scores(seen, k) = -kInfinity;
        }
        picks[first + k] = PickBest(scores.col(k), count);
      }
    }
  });
  return picks;
}

}  // namespace

absl::StatusOr<Predictions> BestUnseen(const CompletedMatrix& matrix, const Dataset& dataset,
                                       int64_t count) {
  Predictions result{{.owners = dataset.owners}};
  Dataset& table = result.table;
  NADIR_ASSIGN_OR_RETURN(const Users users, ListUsers(matrix, dataset, table));
  count = std::min(count, matrix.columns.size());
  if (static_cast<double>(count * std::ssize(users.lines)) > kMostOutputs) {
    return Invalid("--top: that would list over {:.0f} items; ask for fewer, or for fewer users",
                   kMostOutputs);
  }
  std::vector<int32_t> user_codes;
  std::vector<double> ranks;
  std::vector<int32_t> items;
  std::vector<double> scores;
  std::vector<int32_t> unknown;
  const std::vector<std::vector<Pick>> picks = PickForAll(matrix, users.lines, count);
  for (size_t k = 0; k < picks.size(); ++k) {
    double rank = 0;
    for (const Pick& pick : picks[k]) {
      user_codes.push_back(users.codes[k]);
      ranks.push_back(++rank);
      items.push_back(pick.column);
      scores.push_back(pick.score);
      unknown.push_back(UnknownCode(matrix, users.lines[k], pick.column));
    }
  }
  table.rows = std::ssize(items);
  table.columns = {{"prediction", Values(table.Own(std::move(scores)))},
                   {OutputName(matrix.model, RatingRole::kRows),
                    Text{table.Own(std::move(user_codes)), users.names}},
                   {OutputName(matrix.model, RatingRole::kColumns),
                    Text{table.Own(std::move(items)), table.Own(matrix.columns.Names())}},
                   {"rank", Values(table.Own(std::move(ranks)))}};
  AddUnknownColumn(std::move(unknown), result);
  return result;
}

}  // namespace nadir
