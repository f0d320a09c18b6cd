// The one translation between messages and plain types. Datasets are in dataset.h.
#pragma once

#include <absl/status/status.h>
#include <absl/time/time.h>

#include <iterator>
#include <vector>

#include "core/types/model.h"
#include "core/types/spec.h"
#include "nadir/v1/service.pb.h"
#include "proto/job.h"

namespace nadir {

v1::Spec ToProto(const Spec& spec);
Spec FromProto(const v1::Spec& message);

v1::Summary ToProto(const Summary& summary);
Summary FromProto(const v1::Summary& message);

v1::Score ToProto(const Score& score);
Score FromProto(const v1::Score& message);

v1::Progress ToProto(const Progress& progress);
Progress FromProto(const v1::Progress& message);

// A model without its path, and a fit without its arrays.
v1::ModelHeader ToProto(const Model& model);
Model FromProto(const v1::ModelHeader& message);
v1::Fit ToProto(const Fit& fit);
Fit FromProto(const v1::Fit& message);

v1::Error ToProto(const absl::Status& status);
absl::Status FromProto(const v1::Error& message);

google::protobuf::Timestamp ToProto(absl::Time time);
absl::Time FromProto(const google::protobuf::Timestamp& message);

Job FromProto(const v1::Job& message);
JobEvent FromProto(const v1::JobEvent& message);
DatasetInfo FromProto(const v1::Dataset& message);

// The catalogue.
v1::ListProblemsResponse DescribeProblems();

// A message's enum lists UNSPECIFIED, then the plain enum's values in order. A value that is not
// among them gives `fallback`.
template <class Enum>
Enum FromProtoEnum(int value, int largest, Enum fallback) {
  return value < 1 || value > largest ? fallback : static_cast<Enum>(value - 1);
}
template <class ProtoEnum, class Enum>
ProtoEnum ToProtoEnum(Enum value) {
  return static_cast<ProtoEnum>(static_cast<int>(value) + 1);
}

inline JobState FromProto(v1::JobState state) {
  return FromProtoEnum(state, v1::JobState_MAX, JobState::kQueued);
}
inline bool IsFinal(v1::JobState state) { return IsFinal(FromProto(state)); }

template <class Repeated>
auto ToVector(const Repeated& field) {
  return std::vector<typename Repeated::value_type>(field.begin(), field.end());
}

template <class Range, class Repeated>
void Assign(const Range& values, Repeated* field) {
  field->Assign(std::begin(values), std::end(values));
}

template <class Repeated>
auto EachFromProto(const Repeated& field) {
  std::vector<decltype(FromProto(field[0]))> values;
  values.reserve(field.size());
  for (const auto& message : field) values.push_back(FromProto(message));
  return values;
}

}  // namespace nadir
