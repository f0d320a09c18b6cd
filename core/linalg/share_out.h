#pragma once

#include <algorithm>

#include "core/linalg/parallel.h"
#include "core/linalg/vector.h"

namespace nadir {

// Calls visit(part, s) for each s < count. Threads take turns, as long columns tend to be adjacent.
template <class Visit>
void ShareOut(Index count, int parts, const Visit& visit) {
  const Index turn = std::clamp<Index>(count / 512, 1, 64);
  ForEachPart(parts, [&](int part) {
    for (Index first = part * turn; first < count; first += parts * turn) {
      for (Index s = first; s < std::min(first + turn, count); ++s) visit(part, s);
    }
  });
}

}  // namespace nadir
