// f(X) + lambda |X|_* for the toolbox. Its variables are the entries of X, column by column.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/nuclear/entry_loss.h"

namespace nadir {

// f, as the first part of a SplitForm.
class DataTerm {
 public:
  virtual ~DataTerm() = default;

  virtual Index rows() const = 0;
  virtual Index columns() const = 0;
  // If not, its prox is cheap and never interrupted.
  virtual bool IsSmooth() const = 0;
  virtual double NaturalRho() const = 0;
  // That of the norm, for a goal's lambda.
  virtual double Weight(double lambda) const { return lambda; }
  virtual double Value(const Vector& x, Vector* gradient) const = 0;
  virtual Vector Prox(const Vector& v, double rho) = 0;
};

// An algorithm that takes Form::kSplit, or for a smooth term kSmoothSplit or kProximal. Partial
// thresholding is exact enough for `tolerance`. EstimateAt reads its points and its start.
std::unique_ptr<Algorithm> MakeOnDenseForms(std::string_view name, std::shared_ptr<DataTerm> term,
                                            double tolerance, Start start);

// The same for a loss, of which it keeps a view; or subspace-admm, for a lambda of 1.
std::unique_ptr<Algorithm> MakeOnEntries(std::string_view name, const EntryLoss& loss,
                                         double tolerance, const Start& start);

}  // namespace nadir
