#include "core/svm/binary.h"

#include "core/design/by_rows.h"
#include "core/kernel/kernel_svm.h"
#include "core/margin/linear_svm.h"

namespace nadir {
namespace {

template <class T>
std::vector<T> PickDense(std::span<const T> values, Index columns, IndexSpan rows) {
  std::vector<T> picked;
  picked.reserve(rows.size() * columns);
  for (const Index i : rows)
    picked.insert(picked.end(), values.begin() + i * columns, values.begin() + (i + 1) * columns);
  return picked;
}

template <class T>
std::vector<T> PickSparse(std::span<const T> values, std::span<const int64_t> starts,
                          IndexSpan rows, int64_t entries) {
  std::vector<T> picked;
  picked.reserve(entries);
  for (const Index i : rows)
    picked.insert(picked.end(), values.begin() + starts[i], values.begin() + starts[i + 1]);
  return picked;
}

}  // namespace

std::unique_ptr<PreparedRows> PrepareRows(const Features& features, const SvmSettings& settings) {
  if (settings.kernel.kind == Kernel::kLinear) return PrepareLinearRows(features, settings);
  return PrepareKernelRows(features, settings);
}

double SolverBytes(double rows, double columns, double entries, const SvmSettings& settings) {
  const auto bytes = settings.kernel.kind == Kernel::kLinear ? MarginBytes : KernelBytes;
  return bytes(rows, columns, entries, settings);
}

Features PickRows(const Features& features, IndexSpan rows) {
  Features picked{.rows = std::ssize(rows), .columns = features.columns};
  if (const auto* dense = std::get_if<DenseMatrix>(&features.matrix)) {
    const auto pick = [&](auto values) -> Values {
      return Own(picked, PickDense(values, features.columns, rows));
    };
    picked.matrix = DenseMatrix{features.columns, false, std::visit(pick, dense->values)};
    return picked;
  }
  SparseMatrix sparse = std::get<SparseMatrix>(features.matrix);
  const std::span<const int64_t> from = sparse.row_starts;
  std::vector<int64_t> starts = {0};
  for (const Index i : rows) starts.push_back(starts.back() + from[i + 1] - from[i]);
  const auto pick = [&](auto values) {
    return Own(picked, PickSparse(values, from, rows, starts.back()));
  };
  sparse.indices = pick(sparse.indices);
  sparse.values = std::visit([&](auto values) -> Values { return pick(values); }, sparse.values);
  sparse.row_starts = Own(picked, std::move(starts));
  picked.matrix = sparse;
  return picked;
}

}  // namespace nadir
