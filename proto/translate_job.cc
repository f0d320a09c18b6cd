#include <array>

#include "proto/translate.h"
#include "proto/wire.h"

namespace nadir {

std::string_view Name(JobState state) {
  constexpr std::array kNames = {"queued", "running", "succeeded", "failed", "cancelled"};
  return kNames.at(static_cast<size_t>(state));
}

v1::Progress ToProto(const Progress& progress) {
  v1::Progress message;
  message.set_stage(progress.stage);
  message.set_fraction(progress.fraction);
  message.set_iteration(progress.iteration);
  message.set_seconds(progress.seconds);
  if (progress.objective) message.set_objective(*progress.objective);
  if (progress.gap) message.set_gap(*progress.gap);
  if (progress.score) *message.mutable_score() = ToProto(*progress.score);
  return message;
}

Progress FromProto(const v1::Progress& message) {
  Progress progress{message.stage(), message.fraction(), message.iteration(), message.seconds()};
  if (message.has_objective()) progress.objective = message.objective();
  if (message.has_gap()) progress.gap = message.gap();
  if (message.has_score()) progress.score = FromProto(message.score());
  return progress;
}

v1::Error ToProto(const absl::Status& status) {
  v1::Error message;
  message.set_code(status.raw_code());
  message.set_message(FitMessage(std::string(status.message())));
  return message;
}

absl::Status FromProto(const v1::Error& message) {
  return {static_cast<absl::StatusCode>(message.code()), message.message()};
}

google::protobuf::Timestamp ToProto(absl::Time time) {
  const timespec parts = absl::ToTimespec(time);
  google::protobuf::Timestamp message;
  message.set_seconds(parts.tv_sec);
  message.set_nanos(static_cast<int32_t>(parts.tv_nsec));
  return message;
}

absl::Time FromProto(const google::protobuf::Timestamp& message) {
  return absl::FromUnixSeconds(message.seconds()) + absl::Nanoseconds(message.nanos());
}

Job FromProto(const v1::Job& message) {
  Job job{.id = message.id(),
          .state = FromProto(message.state()),
          .spec = FromProto(message.spec()),
          .dataset = message.dataset(),
          .key = message.key(),
          .priority = message.priority(),
          .attempts = message.attempts(),
          .cancel_requested = message.cancel_requested(),
          .created = FromProto(message.created()),
          .error = FromProto(message.error())};
  if (message.has_started()) job.started = FromProto(message.started());
  if (message.has_finished()) job.finished = FromProto(message.finished());
  if (message.has_summary()) job.summary = FromProto(message.summary());
  return job;
}

JobEvent FromProto(const v1::JobEvent& message) {
  return {message.sequence(), FromProto(message.state()), FromProto(message.progress())};
}

DatasetInfo FromProto(const v1::Dataset& message) {
  return {.id = message.id(),
          .name = message.name(),
          .kind = FromProtoEnum(message.kind(), v1::InputKind_MAX, InputKind::kTable),
          .rows = message.rows(),
          .columns = message.columns(),
          .bytes = message.bytes(),
          .sha256 = message.sha256(),
          .created = FromProto(message.created()),
          .temporary = message.temporary()};
}

}  // namespace nadir
