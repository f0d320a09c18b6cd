#include "core/direct/least_norm.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/direct/direct.h"
#include "core/forms/empty_loss.h"
#include "core/linalg/products.h"
#include "core/types/catalogue.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

constexpr double kMostSteps = 2000;

}  // namespace

LeastNorm::LeastNorm(const Spec& spec, const Composite& form, std::string_view algorithm,
                     const Monitor& monitor)
    : spec_(spec),
      form_(form),
      is_direct_(algorithm == "direct" || algorithm == "lanczos"),
      monitor_(monitor) {}

void LeastNorm::Apply(double lambda, Outcome& outcome) {
  if (spec_.linear.lower || spec_.linear.upper || outcome.ending >= Ending::kStopped) return;
  const InterruptScope scope(monitor_.should_stop());
  try {
    if (!free_ || lambda == 0) Examine(lambda, outcome.point);
    const bool is_short = !shortens_ || outcome.point.parts.Find(kNullProbePart) != nullptr;
    if (is_short && form_.outputs() == 1) return;
    Block values =
        outcome.point.Dense(form_.size()).reshaped(form_.design.columns(), form_.outputs());
    const Indices& columns = free_->design_columns();
    Block free(columns.size(), values.cols());
    for (Index s = 0; s < free.rows(); ++s) free.row(s) = values.row(columns[s]);
    // A multinomial's scores count only by their differences.
    if (free.cols() > 1) free.colwise() -= Vector(free.rowwise().mean());
    if (shortens_) free = Shorten(std::move(free));
    for (Index s = 0; s < free.rows(); ++s) values.row(columns[s]) = free.row(s);
    Point point = Point::Of(Flat(values));
    point.dual = outcome.point.dual;
    if (shortens_) return Replace(std::move(point), lambda, outcome);
    outcome.point = std::move(point);
  } catch (const Interrupted&) {
    is_shortest_ = false;
  }
}

void LeastNorm::Examine(double lambda, const Point& point) {
  inverse_.reset();
  free_ = FreeColumns(form_, lambda);
  dependent_.clear();
  shortens_ = false;
  if (const Tensor* null = point.parts.Find(kNullProbePart))
    return TakeNullProbe(AsVector(null->As<double>()));
  const bool is_factored = is_direct_ && lambda == 0 && free_->CanFactor();
  if (free_->IsWide() ? is_factored : AreSurelyIndependent(point, is_factored)) return;
  if (const auto null = is_factored ? std::nullopt : free_->NullProbeIfQuick())
    return TakeNullProbe(*null);
  if (free_->FavorsIteration() && !is_factored && ExamineIteratively()) return;
  if (!free_->CanFactor()) {
    is_shortest_ = false;
    return;
  }
  inverse_.emplace(*free_);
  if (!free_->IsWide()) dependent_ = inverse_->space().dependent();
  shortens_ = free_->IsWide() || !dependent_.empty();
}

// The shortest vector with a probe's scores differs from it on every column of a dependency.
bool LeastNorm::ExamineIteratively() {
  const Vector probe = Probe(free_->columns());
  const auto steps = static_cast<Index>(std::min(free_->FactoringSteps() / 2, kMostSteps));
  const std::optional<Vector> shortest = free_->SolveIteratively(free_->Multiply(probe), steps);
  if (!shortest) return false;
  TakeNullProbe(probe - *shortest);
  return true;
}

void LeastNorm::TakeNullProbe(const Vector& null) {
  for (Index s = 0; s < null.size() && !free_->IsWide(); ++s) {
    if (std::abs(null[s]) > 1e-5) dependent_.push_back(s);
  }
  shortens_ = free_->IsWide() || !dependent_.empty();
}

Block LeastNorm::Shorten(Block coefficients) {
  if (inverse_) return inverse_->Shorten(coefficients);
  for (auto own : coefficients.colwise()) {
    const auto shortest =
        free_->SolveIteratively(free_->Multiply(own), 2 * static_cast<Index>(kMostSteps));
    if (shortest) own = *shortest;
    is_shortest_ &= shortest.has_value();
  }
  return coefficients;
}

bool LeastNorm::AreSurelyIndependent(const Point& point, bool is_factored) const {
  const Indices& columns = free_->design_columns();
  if (columns.size() <= 1) return true;
  // The factorisation leaves a dependent column at 0.
  if (is_factored) {
    return std::all_of(columns.begin(), columns.end(), [&](Index j) {
      return j == form_.design.ones() ||
             std::binary_search(point.variables.begin(), point.variables.end(), j);
    });
  }
  // Columns that are independent on a sample of the rows are so on all.
  const double share =
      static_cast<double>(4 * free_->columns() + 256) / static_cast<double>(free_->rows());
  if (share > 0.25 || form_.design.IsSparse()) return false;
  const Array& weights = form_.loss.weights();
  const Array sampled = (Probe(weights.size()).array() + 0.5 < share).select(weights, 0);
  return ColumnSpace::IsSound({form_.design, columns, sampled});
}

// The lower bound still holds, so the gap changes only by the rounding in the objective.
void LeastNorm::Replace(Point point, double lambda, Outcome& outcome) {
  Certificate certificate = outcome.certificate;
  certificate.objective = form_.Objective(point, lambda);
  const double tolerance = Tolerance(spec_);
  if (certificate.objective > kNegligibleObjective * EmptyLoss(form_)) {
    const double rise = 1 - outcome.certificate.objective / certificate.objective;
    certificate.gap += std::max(rise, 0.0);
    if (!(rise <= tolerance) ||
        certificate.Meets(tolerance) != outcome.certificate.Meets(tolerance)) {
      is_shortest_ = false;
      return;
    }
  }
  outcome.point = std::move(point);
  outcome.certificate = certificate;
}

void LeastNorm::AddNote(const Encoding& encoding, std::vector<std::string>& notes) const {
  if (!free_ || !(shortens_ || free_->IsWide())) return;
  std::string cause = "There are more unpenalised coefficients than rows";
  if (!free_->IsWide()) {
    std::vector<std::string> names;
    for (const Index s : dependent_) {
      names.push_back(encoding.FeatureName(free_->design_columns()[s]));
    }
    cause = fmt::format("The {} of other columns",
                        names.size() == 1 ? "column " + Listed(names) + " is a combination"
                                          : "columns " + Listed(names) + " are combinations");
  }
  notes.push_back(fmt::format("{}, so many models fit equally well. This is {}.", cause,
                              !is_shortest_ ? "one of them"
                              : spec_.linear.no_standardize
                                  ? "the one of least norm"
                                  : "the one of least norm in standardised units"));
}

}  // namespace nadir
