#include "core/stochastic/twins.h"

namespace nadir {

Twins::Twins(const SparseStore& store, IndexSpan columns, int threads)
    : start_(2, std::ssize(columns) * store.outputs()) {
  Own own{std::vector<Cell>(1), start_, Pairs::Zero(2, start_.cols())};
  for (const Index j : columns) {
    for (Cell& cell : std::span(store.Column(j), store.outputs())) {
      cell.twin = static_cast<int32_t>(originals_.size());
      start_.col(cell.twin) = Eigen::Vector2d(cell.x, cell.memory);
      originals_.push_back(&cell);
      own.copies.push_back(cell);
    }
  }
  threads_.assign(threads, own);
}

Eigen::Vector2d Twins::Total(Index twin) const {
  Eigen::Vector2d total = start_.col(twin);
  for (const Own& own : threads_) {
    total += Eigen::Vector2d(SharedAccess::Load(own.changes(0, twin)),
                             SharedAccess::Load(own.changes(1, twin)));
  }
  return total;
}

Cell* Twins::Refresh(int thread) {
  Own& own = threads_[thread];
  for (Index twin = 0; twin < start_.cols(); ++twin) {
    own.refreshed.col(twin) = Total(twin);
    own.copies[twin + 1].x = own.refreshed(0, twin);
    own.copies[twin + 1].memory = own.refreshed(1, twin);
  }
  return own.copies.data();
}

void Twins::Publish(int thread) {
  Own& own = threads_[thread];
  for (Index twin = 0; twin < start_.cols(); ++twin) {
    const Cell& copy = own.copies[twin + 1];
    SharedAccess::Add(own.changes(0, twin), copy.x - own.refreshed(0, twin));
    SharedAccess::Add(own.changes(1, twin), copy.memory - own.refreshed(1, twin));
  }
}

void Twins::Merge() {
  for (Index twin = 0; twin < start_.cols(); ++twin) {
    const Eigen::Vector2d total = Total(twin);
    originals_[twin]->x = total[0];
    originals_[twin]->memory = total[1];
    originals_[twin]->twin = -1;
  }
}

}  // namespace nadir
