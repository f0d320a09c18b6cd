// Where a linear model's free coefficients are not determined, it takes those of least norm in the
// solver's units. That changes no score, so it is done after whichever algorithm ran.
#pragma once

#include "core/direct/pseudo_inverse.h"
#include "core/driver/driver.h"

namespace nadir {

class LeastNorm {
 public:
  // Keeps views of its arguments.
  LeastNorm(const Spec& spec, const Composite& form, std::string_view algorithm,
            const Monitor& monitor);

  // Moves the outcome's point, and keeps its certificate true. For falling lambdas.
  void Apply(double lambda, Outcome& outcome);
  // Adds a note if the free columns were found dependent.
  void AddNote(const Encoding& encoding, std::vector<std::string>& notes) const;

 private:
  // Finds out whether the free columns are dependent, and prepares to shorten on them.
  void Examine(double lambda, const Point& point);
  // False if conjugate gradients were too slow to tell.
  bool ExamineIteratively();
  // `null` is in no special direction among the vectors that the free columns map to 0.
  void TakeNullProbe(const Vector& null);
  bool AreSurelyIndependent(const Point& point, bool is_factored) const;
  Block Shorten(Block coefficients);
  void Replace(Point point, double lambda, Outcome& outcome);

  const Spec& spec_;
  Composite form_;
  bool is_direct_;
  const Monitor& monitor_;
  std::optional<WeightedMatrix> free_;
  std::optional<PseudoInverse> inverse_;
  Indices dependent_;  // Positions in free_, unless it is wide.
  bool shortens_ = false;
  bool is_shortest_ = true;  // Of every point so far.
};

}  // namespace nadir
