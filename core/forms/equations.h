// The form of row-action methods: minimise |x|^2 / 2 subject to A x = y. A point's dual z has
// x = A'z.
#pragma once

#include "core/design/rows.h"

namespace nadir {

class EquationsForm {
 public:
  virtual ~EquationsForm() = default;

  virtual const Vector& y() const = 0;
  // The entries of A that are stored.
  virtual double Entries() const = 0;
  // The rows of A. It may copy the matrix.
  virtual std::unique_ptr<Rows> ReadRows() const = 0;
  // A'z, with an entry for each of the form's variables.
  virtual Vector Combine(const Vector& z) const = 0;
};

}  // namespace nadir
