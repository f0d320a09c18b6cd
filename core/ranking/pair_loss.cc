#include "core/ranking/pair_loss.h"

namespace nadir {
namespace {

// The sums of 1, h and h^2 over some partners, where h is a partner's hinge against a row of the
// score `anchor`. The anchor only falls, so every term is positive and nothing cancels.
struct Hinges {
  double anchor = 0;
  double count = 0;
  double sum = 0;
  double squares = 0;

  Hinges At(double score) const {
    const double fall = anchor - score;
    const double gained = count * fall;
    return {score, count, sum + gained, squares + fall * (2 * sum + gained)};
  }
};

template <Partners Side, class Read>
void SweepHinges(const Query& query, const Read& read) {
  const auto add = [](Hinges& node, const Item& item, const Item& partner) {
    const double hinge = 1 - (item.score - partner.score);
    node = node.At(item.score);
    node.count += 1;
    node.sum += hinge;
    node.squares += hinge * hinge;
  };
  SweepPairs<Hinges, Side>(query, 1, add, [&](const Hinges& node, const Item& item) {
    read(item.row, node.At(item.score));
  });
}

}  // namespace

PairLoss::PairLoss(const Queries& queries, const Vector& scores)
    : sorted_(queries.SortedBy(scores)), rows_(scores.size()) {}

double PairLoss::Value(Vector* slopes) const {
  if (slopes != nullptr) slopes->setZero(rows_);
  Vector values(sorted_.count());
  sorted_.ForEach([&](const Query& query) {
    double value = 0;
    SweepHinges<Partners::kLessRelevant>(query, [&](int32_t row, const Hinges& hinges) {
      value += hinges.squares;
      if (slopes != nullptr) (*slopes)[row] -= 2 * hinges.sum;
    });
    values[query.number] = value;
    if (slopes == nullptr) return;
    SweepHinges<Partners::kMoreRelevant>(
        query, [&](int32_t row, const Hinges& hinges) { (*slopes)[row] += 2 * hinges.sum; });
  });
  return values.sum();
}

Vector PairLoss::NeighbourSums(const Vector& values) const {
  Vector sums = Vector::Zero(rows_);
  const auto term = [&](int32_t row) { return values[row]; };
  const auto add = [&](int32_t row, double sum) { sums[row] += sum; };
  sorted_.ForEach([&](const Query& query) {
    SumOverPartners<Partners::kLessRelevant>(query, 1, term, add);
    SumOverPartners<Partners::kMoreRelevant>(query, 1, term, add);
  });
  return sums;
}

}  // namespace nadir
