// The one table of problems, options and algorithms. Validation, the command's flags, the
// translation to protocol messages and `nadir problems` all read it.
#pragma once

#include <absl/status/status.h>

#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/types/spec.h"

namespace nadir {

using OptionSlot =
    std::variant<bool*, std::optional<int64_t>*, std::optional<double>*,
                 std::optional<std::string>*, std::vector<double>*, std::vector<std::string>*>;

// The numbers that an option accepts, and how to say so. NaN and infinities never pass.
struct NumberRule {
  bool (*accepts)(double) = nullptr;
  std::string_view description;
};

struct OptionInfo {
  std::string_view group;  // The member of Spec, and of the Spec message: "linear".
  std::string_view name;   // The field within the group: "l1_ratio".
  OptionSlot (*slot)(Spec&);
  std::string_view value_name;  // "A" in "--l1-ratio A"; empty for a switch.
  std::string_view help;
  NumberRule rule;
  std::vector<std::string_view> choices;  // Empty when any text goes.

  std::string Flag() const;   // "--l1-ratio"
  std::string Field() const;  // "spec.linear.l1_ratio"
  bool IsSet(const Spec& spec) const;
};

struct AlgorithmInfo {
  std::string_view name;
  std::string_view summary;
};

enum class Family { kLinearModel, kRecovery };
enum class ResponseKind { kNumber, kCount, kTwoClasses, kManyClasses };

struct ProblemInfo {
  std::string_view name;
  std::string_view summary;
  std::string_view objective;
  Family family;
  ResponseKind response;
  std::vector<std::string_view> penalties;   // The default first; empty if it takes none.
  std::vector<std::string_view> options;     // Names from Options().
  std::vector<std::string_view> algorithms;  // Names from Algorithms(). "auto" always goes.
};

std::span<const OptionInfo> Options();
std::span<const AlgorithmInfo> Algorithms();
std::span<const ProblemInfo> Problems();

// Null for an unknown name.
const OptionInfo* FindOption(std::string_view name);
const ProblemInfo* FindProblem(std::string_view name);

// The penalty that the spec gives, else its problem's default; "none" if the problem takes none.
std::string_view PenaltyName(const Spec& spec);

// INVALID_ARGUMENT with the message "spec.GROUP.NAME: complaint".
absl::Status OptionError(std::string_view name, std::string_view complaint);

// Everything that can be checked without the data. An error's message starts with its field, as
// OptionError's does, or with "spec.problem: ".
absl::Status CheckSpec(const Spec& spec);

}  // namespace nadir
