// The status page, as one owner sees it: of other owners' jobs it shows only that they exist.
#pragma once

#include <absl/status/statusor.h>

#include "server/http/html.h"
#include "server/http/observed.h"

namespace nadir {

// The queue, the workers, and the jobs that are older than the one numbered `before`.
absl::StatusOr<Html> OverviewPage(const Observed& server, const std::string& owner, int64_t before);

absl::StatusOr<Html> OneJobPage(const Observed& server, const std::string& owner,
                                const std::string& id);

}  // namespace nadir
