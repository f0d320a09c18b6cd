// The checks of a request that need no store. An error starts with the field at fault.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>

#include "nadir/v1/service.pb.h"
#include "server/access/limits.h"
#include "server/solver.h"

namespace nadir {

// For an id, key or name: at most kMaxLabelBytes, and no zero byte.
absl::Status CheckLabel(std::string_view field, std::string_view text);
absl::Status CheckSequence(int64_t after_sequence);

// What can be checked of a submission before its data has arrived.
absl::Status CheckSubmission(const v1::SubmitJobRequest& request, const Solver& solver,
                             const Limits& limits);

// The --cache-size that lets a kernel SVM fit in this memory, if it names none and the default
// is too large.
std::optional<double> CacheThatFits(Spec spec, const Dataset& dataset, int cores,
                                    int64_t memory_bytes);

// The rest, for a request that has passed CheckSubmission. First, from shapes alone: the job's
// estimated memory, or an error if a server of this size would never run it.
absl::StatusOr<int64_t> SizeJob(const Spec& spec, const Dataset& dataset, const Limits& limits,
                                int cores, int64_t memory_bytes);
// Then against the data, which takes about as much memory as the solve's start.
absl::Status CheckAgainstData(const v1::SubmitJobRequest& request, const Dataset& dataset,
                              const Solver& solver);

}  // namespace nadir
