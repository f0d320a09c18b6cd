// As lambda nears 0 and X interpolates noise, the cheap methods crawl and ADMM does not. Only the
// run itself shows which case it is.
#pragma once

#include <functional>

#include "core/nuclear/formulation.h"
#include "core/nuclear/known_entries.h"

namespace nadir {

// The largest matrix that ADMM takes over.
inline constexpr double kMostCellsToHandOver = 1 << 20;

// Runs `factored`, an algorithm of `problem`, for about as long as ADMM on the whole matrix would
// take. Then it calls `on_handover`, and goes on with ADMM. It keeps views.
std::unique_ptr<Algorithm> WithHandover(std::unique_ptr<Algorithm> factored,
                                        const KnownEntries& entries, const Formulation& problem,
                                        std::function<void()> on_handover);
// The same after this many steps, for a problem that has ADMM among its own algorithms.
std::unique_ptr<Algorithm> WithHandover(std::unique_ptr<Algorithm> first, Index steps,
                                        const Formulation& problem,
                                        std::function<void()> on_handover);

}  // namespace nadir
