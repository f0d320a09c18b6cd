// The service's records as plain C++. nadir/v1/service.proto states their contract.
#pragma once

#include <absl/status/status.h>
#include <absl/time/time.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/types/model.h"
#include "core/types/spec.h"

namespace nadir {

// kSucceeded means that the solver returned a model, whose summary may still say `limit`.
enum class JobState { kQueued, kRunning, kSucceeded, kFailed, kCancelled };

// "queued", "running" and so on.
std::string_view Name(JobState state);
inline bool IsFinal(JobState state) { return state >= JobState::kSucceeded; }

struct Job {
  std::string id;
  JobState state = JobState::kQueued;
  Spec spec;
  std::string dataset;  // The dataset's id.
  std::string key;
  int32_t priority = 0;
  int32_t attempts = 0;  // The times that it was started.
  bool cancel_requested = false;
  absl::Time created;
  std::optional<absl::Time> started;
  std::optional<absl::Time> finished;
  // Present exactly when there is a model: always once succeeded, and mostly once cancelled.
  std::optional<Summary> summary;
  // Why the job failed. INVALID_ARGUMENT means that the request was at fault.
  absl::Status error;
};

// A step in a job's life. Sequence numbers rise, from 1, and may skip.
struct JobEvent {
  int64_t sequence = 0;
  JobState state = JobState::kQueued;
  Progress progress;  // The final event holds the summary's figures.
};

struct DatasetInfo {
  std::string id;
  std::string name;  // The uploader's own label, such as a file name.
  InputKind kind = InputKind::kTable;
  int64_t rows = 0;
  int64_t columns = 0;  // Of the matrix, or of the table.
  int64_t bytes = 0;
  std::string sha256;  // In hexadecimal. Equal data gives equal hashes, however it was chunked.
  absl::Time created;
  bool temporary = false;  // Uploaded for one job, and deleted with it.
};

}  // namespace nadir
