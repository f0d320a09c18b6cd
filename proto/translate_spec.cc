// Specs go by reflection: an option of the catalogue is the field of that name in its group.
#include <google/protobuf/descriptor.h>
#include <google/protobuf/reflection.h>

#include <algorithm>
#include <map>

#include "core/types/catalogue.h"
#include "proto/translate.h"

namespace nadir {
namespace {

using google::protobuf::Message;
using Field = const google::protobuf::FieldDescriptor*;

Field FindField(const Message& message, std::string_view name) {
  return message.GetDescriptor()->FindFieldByName(std::string(name));
}

std::vector<Field> SetFields(const Message& message) {
  std::vector<Field> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

// A job's spec is translated a dozen times on its way, so the names are looked up only once.
const std::map<Field, const OptionInfo*>& OptionsByField() {
  static const auto kOptions = [] {
    std::map<Field, const OptionInfo*> options;
    for (const OptionInfo& option : Options()) {
      const Field group = FindField(v1::Spec::default_instance(), option.group);
      options[group->message_type()->FindFieldByName(std::string(option.name))] = &option;
    }
    return options;
  }();
  return kOptions;
}

void Put(bool value, Message& group, Field field) {
  group.GetReflection()->SetBool(&group, field, value);
}
void Put(int64_t value, Message& group, Field field) {
  group.GetReflection()->SetInt64(&group, field, value);
}
void Put(double value, Message& group, Field field) {
  group.GetReflection()->SetDouble(&group, field, value);
}
void Put(const std::string& value, Message& group, Field field) {
  group.GetReflection()->SetString(&group, field, value);
}
template <class T>
void Put(const std::optional<T>& value, Message& group, Field field) {
  if (value) Put(*value, group, field);
}
template <class T>
void Put(const std::vector<T>& values, Message& group, Field field) {
  group.GetReflection()->GetMutableRepeatedFieldRef<T>(&group, field).CopyFrom(values);
}

void Get(const Message& group, Field field, bool& value) {
  value = group.GetReflection()->GetBool(group, field);
}
void Get(const Message& group, Field field, int64_t& value) {
  value = group.GetReflection()->GetInt64(group, field);
}
void Get(const Message& group, Field field, double& value) {
  value = group.GetReflection()->GetDouble(group, field);
}
void Get(const Message& group, Field field, std::string& value) {
  value = group.GetReflection()->GetString(group, field);
}
template <class T>
void Get(const Message& group, Field field, std::optional<T>& value) {
  if (group.GetReflection()->HasField(group, field)) Get(group, field, value.emplace());
}
template <class T>
void Get(const Message& group, Field field, std::vector<T>& values) {
  for (const T& value : group.GetReflection()->GetRepeatedFieldRef<T>(group, field)) {
    values.push_back(value);
  }
}

void Describe(const ProblemInfo& problem, const OptionInfo& option, v1::Problem::Option& message) {
  message.set_field(option.Field());
  message.set_flag(option.Flag());
  message.set_value_name(std::string(option.value_name));
  message.set_help(std::string(HelpFor(&problem, option)));
  for (std::string_view choice : option.choices) message.add_choices(std::string(choice));
}

void Describe(const ProblemInfo& problem, v1::Problem& message) {
  message.set_name(std::string(problem.name));
  message.set_summary(std::string(problem.summary));
  message.set_objective(std::string(problem.objective));
  message.set_takes_image(problem.family == Family::kImaging);
  for (std::string_view penalty : problem.penalties) message.add_penalties(std::string(penalty));
  for (const OptionInfo& option : Options()) {
    if (problem.Takes(option.name)) Describe(problem, option, *message.add_options());
  }
  for (const AlgorithmInfo& algorithm : Algorithms()) {
    if (std::ranges::count(problem.algorithms, algorithm.name) == 0) continue;
    v1::Problem::Algorithm& entry = *message.add_algorithms();
    entry.set_name(std::string(algorithm.name));
    entry.set_summary(std::string(algorithm.summary));
  }
}

}  // namespace

v1::Spec ToProto(const Spec& spec) {
  v1::Spec message;
  message.set_problem(spec.problem);
  Spec slots = spec;
  for (const OptionInfo& option : Options()) {
    if (!option.IsSet(spec)) continue;
    Message& group =
        *v1::Spec::GetReflection()->MutableMessage(&message, FindField(message, option.group));
    std::visit([&](const auto* value) { Put(*value, group, FindField(group, option.name)); },
               option.slot(slots));
  }
  return message;
}

Spec FromProto(const v1::Spec& message) {
  Spec spec{.problem = message.problem()};
  for (const Field group_field : SetFields(message)) {
    if (group_field->message_type() == nullptr) continue;
    const Message& group = v1::Spec::GetReflection()->GetMessage(message, group_field);
    for (const Field field : SetFields(group)) {
      const auto found = OptionsByField().find(field);
      if (found == OptionsByField().end()) continue;
      std::visit([&](auto* value) { Get(group, field, *value); }, found->second->slot(spec));
    }
  }
  return spec;
}

v1::ListProblemsResponse DescribeProblems() {
  v1::ListProblemsResponse response;
  for (const ProblemInfo& problem : Problems()) Describe(problem, *response.add_problems());
  return response;
}

}  // namespace nadir
