#include "core/margin/band_columns.h"

#include <algorithm>

#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

constexpr double kRelaxation = 1.5;
// The sweeps end when the violations have fallen to this share.
constexpr double kReduction = 0.03;
// Of a column's curvature on all rows: above what single precision leaves of it.
constexpr double kLeastDrag = 1e-6;

// Calls visit(k, feature, value) for the entries of each of these rows, rows[k].
void ForEachBandEntry(const SignedRows& matrix, IndexSpan rows, const auto& visit) {
  constexpr Index kAhead = 4;
  Vector scratch(matrix.ScratchSize());
  for (Index k = 0; k < std::ssize(rows); ++k) {
    if (k % 4096 == 0) CheckInterrupt();
    if (matrix.IsSparse() && k + kAhead < std::ssize(rows))
      Prefetch(matrix.Read(rows[k + kAhead], nullptr));
    const auto [columns, values, size] = matrix.Read(rows[k], scratch.data());
    for (Index e = 0; e < size; ++e) visit(k, columns != nullptr ? columns[e] : e, values[e]);
  }
}

}  // namespace

BandColumns::BandColumns(const MarginForm& form)
    : matrix_(form.matrix()),
      unit_(form.weights().mean()),
      roots_((form.weights() / unit_).sqrt()),
      norms_(Array::Zero(matrix_.features())),
      lengths_(matrix_.features()),
      cursors_(matrix_.features()) {
  ForEachBandEntry(matrix_, matrix_.all(), [&](Index i, Index j, double value) {
    norms_[j] += roots_[i] * value * (roots_[i] * value);
    ++lengths_[j];
  });
  norms_ = norms_.sqrt();
}

double BandColumns::TypicalEntry() const {
  std::vector<double> sizes;
  for (Index j = 0; j < norms_.size(); ++j) {
    if (std::isnormal(norms_[j])) sizes.push_back(norms_[j] / std::sqrt(lengths_[j]));
  }
  if (sizes.empty()) return 1;
  const auto median = sizes.begin() + std::ssize(sizes) / 2;
  std::nth_element(sizes.begin(), median, sizes.end());
  return *median;
}

Vector BandColumns::Solve(const Request& request, const Vector& x, Vector v) {
  const Index last = matrix_.features();
  v.head(matrix_.center().size()) -= v[last] * matrix_.center();
  Copy(request);
  Describe(request, x, v);
  Sweep(request);
  Vector step = Vector::Zero(last + 1);
  for (const Column& column : columns_) step[column.feature] = column.value - column.start;
  step[last] = v[last] / stiffness_ / inertia_ - mean_change_ - matrix_.Shift(step);
  return step;
}

// Columns of one length go together, so that branches are predictable. Among them the order is
// scrambled, since neighbours are often correlated.
void BandColumns::Copy(const Request& request) {
  std::vector<std::pair<uint64_t, Index>> order;
  for (const Index j : request.columns) {
    const uint32_t hash = static_cast<uint32_t>(j) * 0x9E3779B1;
    order.emplace_back(static_cast<uint64_t>(lengths_[j]) << 32 | hash, j);
  }
  std::sort(order.begin(), order.end());
  for (const Column& column : columns_) cursors_[column.feature] = {};
  columns_.clear();
  Index total = 1;  // The first entry takes those that are dropped.
  for (const auto& [key, j] : order) {
    const double norm = std::isnormal(norms_[j]) ? norms_[j] : 1;
    cursors_[j] = {total, 1 / norm};
    columns_.push_back({.feature = j, .begin = total, .norm = norm});
    total += std::min(lengths_[j], std::ssize(request.band));
  }
  if (total > capacity_) entries_ = Buffer<Entry>(capacity_ = total + total / 4);
  const Array roots = Pick(roots_, request.band);
  ForEachBandEntry(matrix_, request.band, [&](Index k, Index j, double value) {
    Cursor& cursor = cursors_[j];
    entries_[cursor.at] = {static_cast<int32_t>(k),
                           static_cast<float>(value * cursor.scale * roots[k])};
    cursor.at += static_cast<Index>(cursor.scale != 0);
  });
  for (Column& column : columns_) column.end = cursors_[column.feature].at;
  band_roots_ = roots.cast<float>();
}

void BandColumns::Describe(const Request& request, const Vector& x, const Vector& v) {
  const auto drag_of = [&](double inside, double all, Index entries) {
    return request.damping * std::max(all - inside, 0.0) / static_cast<double>(entries + 1) +
           kLeastDrag * all;
  };
  stiffness_ = request.stiffness * unit_;
  const double weight = band_roots_.cast<double>().squaredNorm();
  inertia_ = matrix_.has_intercept()
                 ? weight + drag_of(weight, static_cast<double>(roots_.size()), band_roots_.size())
                 : kInfinity;
  for (Column& column : columns_) {
    double square = 0;
    double sum = 0;
    for (Index e = column.begin; e < column.end; ++e) {
      const double value = entries_[e].value;
      square += value * value;
      sum += value * band_roots_[entries_[e].row];
    }
    const double unit = stiffness_ * column.norm * column.norm;
    column.sum = sum;
    column.drag = unit * drag_of(square, 1, column.end - column.begin);
    column.curvature = unit * std::max(square - sum * sum / inertia_, 0.0) + column.drag;
    column.pull = v[column.feature] - column.norm * sum / inertia_ * v[matrix_.features()];
    column.start = column.value = x[column.feature];
  }
  change_.setZero(band_roots_.size());
  mean_change_ = 0;
}

// Short columns that are nearly alike, such as a word and its usual phrase, would set the pace for
// all. So after each sweep, as much work again goes to the columns that promise most.
void BandColumns::Sweep(const Request& request) {
  constexpr int kMostRepeats = 50;
  std::vector<Column*> active(columns_.size());
  std::ranges::transform(columns_, active.begin(), [](Column& column) { return &column; });
  double first_gain = 0;
  for (int sweep = 0; sweep < request.most_sweeps; ++sweep) {
    CheckInterrupt();
    double largest = 0;
    double gain = 0;
    double promise = 0;
    double work = 0;
    for (Column* column : active) {
      Visit(*column);
      largest = std::max(largest, column->violation);
      promise += column->Promise();
      gain += column->Promise() * column->Work();
      work += column->Work();
    }
    if (largest <= request.accuracy) return;
    const double bar = 0.3 * promise / static_cast<double>(active.size());
    std::erase_if(active, [&](const Column* column) {
      return column->value == 0 && column->violation < -std::min(0.1, largest);
    });
    std::vector<Column*> worst = active;
    for (int repeat = 0; repeat < kMostRepeats && work > 0 && !worst.empty(); ++repeat) {
      std::erase_if(worst, [&](const Column* column) { return !(column->Promise() > bar); });
      for (Column* column : worst) {
        Visit(*column);
        work -= column->Work();
      }
    }
    if (sweep == 0) first_gain = gain;
    if (gain <= kReduction * kReduction * first_gain) return;
  }
}

void BandColumns::Visit(Column& column) {
  float* __restrict change = change_.data();
  const Entry* entry = entries_.data() + column.begin;
  const std::span<const Entry> entries(entry, column.end - column.begin);
  float sums[4] = {};
  for (; entry + 4 <= entries.data() + entries.size(); entry += 4) {
    for (int k = 0; k < 4; ++k) sums[k] += entry[k].value * change[entry[k].row];
  }
  for (; entry < entries.data() + entries.size(); ++entry)
    sums[0] += entry->value * change[entry->row];
  const double product = (sums[0] + sums[1]) + (sums[2] + sums[3]) - column.sum * mean_change_;
  const double pull = column.pull - stiffness_ * column.norm * product -
                      column.drag * (column.value - column.start);
  column.violation =
      column.value == 0 ? std::abs(pull) - 1 : std::abs(pull - std::copysign(1.0, column.value));
  if (column.violation <= 0) return;
  const double reach = kRelaxation / column.curvature;
  const double aim = column.value + reach * pull;
  const double value = std::abs(aim) > reach ? aim - std::copysign(reach, aim) : 0;
  const double step = (value - std::exchange(column.value, value)) * column.norm;
  const auto rounded = static_cast<float>(step);
  for (const Entry& each : entries) change[each.row] += rounded * each.value;
  mean_change_ += step * column.sum / inertia_;
}

}  // namespace nadir
