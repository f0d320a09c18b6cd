#include "core/algorithms/model_keeper.h"

#include <algorithm>

namespace nadir {
namespace {

// Below this much work, a Hessian is not worth saving on.
constexpr double kTrivialWork = 1e6;

bool IsPacked(const Design& design) { return design.storage().EntryBytes() < 1; }

// A loss with exponentials is nearly straight where a row is badly fitted, and a column with few
// other rows would send that score anywhere. So no row alone asks for a longer move than its score
// is large, or than kReach.
void LimitReach(const Loss& loss, const Block& scores, Curvature& curvature) {
  constexpr double kReach = 100;
  if (loss.IsQuadratic() || loss.Gains(scores).size() == 0) return;
  Block slopes;
  loss.Value(scores, &slopes);
  curvature.diagonal =
      curvature.diagonal.array().max(slopes.array().abs() / scores.array().abs().max(kReach));
}

}  // namespace

bool ModelKeeper::GramPays(Index size) const {
  const Design& design = form_.design;
  if (size > (IsPacked(design) ? 2048 : 4096)) return false;
  if (size <= always_gram_) return true;
  // Otherwise the Hessian must not be much more to read than the columns are.
  const double share = design.IsSparse() ? 0.1 : (IsPacked(design) ? 0.25 : 2);
  return static_cast<double>(size * size) <= share * entries_;
}

double ModelKeeper::GramWork(Index size) const {
  const auto width = static_cast<double>(size);
  return entries_ * (form_.design.IsSparse() ? 30 : width / 45 + 3) + width * width * width / 24;
}

Vector ModelKeeper::Minimize(const Subproblem& problem, const Block& scores) {
  size_ = std::ssize(problem.variables);
  entries_ = 0;
  for (const OutputPart& part : form_.ByOutput(problem.variables))
    entries_ += form_.design.Entries(part.columns);
  const bool gram = GramPays(size_);
  const bool is_quadratic = form_.loss.IsQuadratic();
  const bool is_trivial = GramWork(size_) < kTrivialWork;
  const bool keeps =
      gram && style_ == NewtonStyle::kFastest && !is_trivial && 2 * work_lost_ < GramWork(size_);
  if (!model_ || gram != uses_gram_ || !(is_quadratic || keeps)) {
    model_.reset();
    auto curvature = std::make_shared<Curvature>(form_.loss.CurvatureAt(scores, caution_));
    if (!gram || form_.design.IsSparse()) LimitReach(form_.loss, scores, *curvature);
    const bool is_double = is_quadratic || is_trivial || is_sharp_ || form_.design.IsSparse();
    model_ = gram ? MakeGramModel(form_, std::move(curvature),
                                  is_double ? Precision::kDouble : Precision::kSingle)
                  : MakeSweepModel(form_, std::move(curvature), stiff_);
    uses_gram_ = gram;
    uses_ = 0;
    work_lost_ = 0;
  }
  ++uses_;
  Vector solution = model_->Minimize(problem);
  const double sweep_work = model_->LastWork() * (form_.design.IsSparse() ? 2 : 0.2);
  const double gram_work =
      10 * static_cast<double>(size_ * size_) + (is_quadratic ? 0 : GramWork(size_) / 2);
  sweep_excess_ = std::max(sweep_excess_ + sweep_work - gram_work, 0.0);
  if (sweep_excess_ > GramWork(size_)) always_gram_ = std::max(always_gram_, size_ + size_ / 2);
  return solution;
}

void ModelKeeper::Review(double length, double contraction, double step_work) {
  // A new Hessian would have cut the violation about this much.
  constexpr double kNewtonContraction = 0.02;
  caution_ = NextCaution(caution_, length);
  if (length < 1) work_lost_ = kInfinity;
  if (contraction > kNewtonContraction) {
    work_lost_ +=
        step_work * (1 - std::log(std::min(contraction, 1.0)) / std::log(kNewtonContraction));
  }
}

void ModelKeeper::Sharpen() {
  is_sharp_ = true;
  // Sweeps leave out the coupling of outputs, which may be why the steps are slow.
  if (form_.outputs() > 1) always_gram_ = std::max(always_gram_, size_ + size_ / 2);
  work_lost_ = kInfinity;
}

}  // namespace nadir
