// The ways to solve one component.
#pragma once

#include <memory>

#include "core/algorithms/algorithm.h"
#include "core/graphical/component.h"
#include "core/graphical/inverse.h"

namespace nadir::graphical {

inline constexpr std::string_view kBlockDescent = "block-descent";

class Method {
 public:
  struct Progress {
    bool worth_checking = false;
    bool stalled = false;
    bool diverged = false;
  };

  virtual ~Method() = default;
  // May throw Interrupted, after which only Iterate may be called.
  virtual Progress Step() = 0;
  // Symmetric, but not always positive definite.
  virtual Graph Iterate() const = 0;
  // A check of the last step's iterate found this gap, which is above the tolerance.
  virtual void Learn(double gap) = 0;
};

struct MethodStart {
  const Component& component;  // The method keeps a view of it.
  const Graph& x;              // Positive definite.
  const Inverse* inverse;      // X's. Null if X is the identity.
  double lambda;               // The one that X was meant for.
  double tolerance;
};

std::unique_ptr<Method> MakeBlockDescent(const MethodStart& start);
std::unique_ptr<Method> MakeToolboxMethod(const MethodStart& start, std::string_view name,
                                          const MethodOptions& options);

}  // namespace nadir::graphical
