// One job on the status page: its figures, and its convergence.
#pragma once

#include <absl/status/statusor.h>

#include "plot/learning.h"
#include "server/http/html.h"
#include "server/http/observed.h"

namespace nadir {

// "40 ms", "12.3 s", "2h5m10s".
std::string DurationText(absl::Duration duration);

Html JobLink(const std::string& id);
// A row under the headings of JobTable.
Html JobRow(const Job& job);
Html JobTable(const Html& rows);

class JobView {
 public:
  // NOT_FOUND for another owner's job.
  static absl::StatusOr<JobView> Load(const Observed& server, const std::string& owner,
                                      const std::string& id);

  const Job& job() const { return job_; }
  // The stage, and how much of the solve is done.
  Html Stage() const;
  Html Plot(const std::string& title = "") const;
  Html Facts() const;

 private:
  Job job_;
  std::string request_;
  std::string dataset_;
  Progress latest_;
  std::vector<TracePoint> trace_;
  plot::LearningCurves curves_;
};

}  // namespace nadir
