// The relative gap at which a solve stops, unless solver.tol says otherwise.
#pragma once

namespace nadir {

inline constexpr double kDefaultTolerance = 1e-6;

}  // namespace nadir
