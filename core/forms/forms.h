// All that the toolbox may ask of a problem.
#pragma once

#include <memory>

#include "core/linalg/vector.h"

namespace nadir {

class FiniteSum;
class BlockSum;
class CoordinateForm;
class EquationsForm;
class SmoothForm;
class ProximalForm;
class ResidualForm;
class SaddleForm;
class SplitForm;
class EqualityForm;

// A problem overrides those that its entry in the catalogue lists. Each form is built when asked
// for, at little cost, and keeps views of the problem's data but none of this object.
class Forms {
 public:
  virtual ~Forms() = default;

  // The number of variables.
  virtual Index size() const = 0;

  virtual std::shared_ptr<FiniteSum> Sum() const { return nullptr; }
  // In place of Sum().
  virtual std::shared_ptr<BlockSum> Blocks() const { return nullptr; }
  virtual std::shared_ptr<SmoothForm> Smooth() const { return nullptr; }
  virtual std::shared_ptr<ProximalForm> Proximal() const { return nullptr; }
  virtual std::shared_ptr<ResidualForm> Residuals() const { return nullptr; }
  virtual std::shared_ptr<SaddleForm> Saddle() const { return nullptr; }
  // The split whose proxes cost least, and one whose first part is smooth.
  virtual std::shared_ptr<SplitForm> Split() const { return nullptr; }
  virtual std::shared_ptr<SplitForm> SmoothSplit() const { return nullptr; }
  virtual std::shared_ptr<EqualityForm> Equality() const { return nullptr; }
  virtual std::shared_ptr<CoordinateForm> Coordinates() const { return nullptr; }
  virtual std::shared_ptr<EquationsForm> Equations() const { return nullptr; }
};

}  // namespace nadir
