#pragma once

#include <vector>

#include "server/flag.h"
#include "server/jobs/scheduler.h"

namespace nadir {

// --memory, --drain, --checkpoint-every and --keep-days. It gives `options` a server's memory.
std::vector<Flag> SchedulerFlags(Scheduler::Options& options);

}  // namespace nadir
