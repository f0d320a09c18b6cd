#pragma once

#include <vector>

#include "server/flag.h"
#include "server/jobs/scheduler.h"

namespace nadir {

// The flags of running and keeping jobs. It gives `options` a server's memory.
std::vector<Flag> SchedulerFlags(Scheduler::Options& options);

}  // namespace nadir
