#include "server/jobs/scheduler_flags.h"

#include <absl/strings/numbers.h>

#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

template <class Target>
Flag TimeFlag(const char* name, const char* unit_name, absl::Duration unit, double least,
              std::string help, Target& target) {
  return {name, unit_name, std::move(help), [=, &target](const std::string& value) {
            constexpr double kMost = 1e6;
            double count = 0;
            if (!absl::SimpleAtod(value, &count) || !(count >= least && count <= kMost)) {
              return Invalid("must be a number from {} to {}, not {}", least, kMost, Quoted(value));
            }
            target = count * unit;
            return absl::OkStatus();
          }};
}

Flag SecondsFlag(const char* name, std::string_view help, absl::Duration& target) {
  return TimeFlag(name, "SECONDS", absl::Seconds(1), 0,
                  fmt::format("{} (default {:g})", help, absl::ToDoubleSeconds(target)), target);
}

}  // namespace

std::vector<Flag> SchedulerFlags(Scheduler::Options& options) {
  // 0 often means "for ever" elsewhere, and here it would delete each model as it is made.
  constexpr double kLeastDays = 1e-6;
  options.memory = AvailableMemoryBytes() / 5 * 4;
  return {
      SizeFlag("memory", "The memory that running jobs share", options.memory),
      SecondsFlag("drain", "How long running jobs may go on after SIGTERM", options.run.drain),
      SecondsFlag("checkpoint-every", "The least time between a job's checkpoints",
                  options.run.checkpoint_every),
      SecondsFlag("spread-after", "With PostgreSQL: share the folds of a path that takes so long",
                  options.run.spread_after),
      TimeFlag("keep-days", "DAYS", absl::Hours(24), kLeastDays,
               "Delete finished jobs and unused datasets after this long (default: never)",
               options.retention),
  };
}

}  // namespace nadir
