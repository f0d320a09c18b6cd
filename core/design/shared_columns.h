#pragma once

#include "core/design/storage.h"

namespace nadir {

// FloatColumns that several threads can use on one vector at once, through relaxed atomics. Only
// sparse ones are: dense columns meet in every entry, and one thread's vector instructions are
// faster than any number of threads without them.
class SharedColumns : public FloatColumns {
 public:
  virtual float SharedDot(Index s, const float* vector) const = 0;
  virtual void SharedAdd(Index s, float step, float* vector) const = 0;

 protected:
  using FloatColumns::FloatColumns;
};

}  // namespace nadir
