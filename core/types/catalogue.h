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

// What a problem can offer an algorithm. core/forms has the interfaces.
enum class Form {
  kSmooth,           // A gradient and Hessian products.
  kQuadratic,        // The same, with a constant Hessian.
  kResiduals,        // A sum of squares, and its Jacobian.
  kProximal,         // A smooth part, and a part with a prox.
  kFiniteSum,        // A mean over rows, and a part with a prox.
  kSmoothFiniteSum,  // The same, with smooth terms.
  kCoordinates,      // A smooth part and a separable one.
  kSplit,            // Two parts, each with a prox.
  kSmoothSplit,      // The same, with a smooth first part.
  kSaddle,           // f(Kx) + g(x).
  kEquality,         // f(x) under a linear equation.
  kSmoothLoss,       // A smooth loss of linear scores, and a separable penalty.
  kPiecewiseLoss,    // The same, with a piecewise linear loss.
  kLinearSystem,     // The least norm that solves Ax = y.
  kSparseRecovery    // An L1 norm and a residual norm, one of them bounded.
};

// What an algorithm asks of the penalty and the bounds. Each includes the one before.
enum class Demand { kNothing, kConvex, kDifferentiable };

struct AlgorithmInfo {
  std::string_view name;
  std::string_view summary;
  std::vector<Form> forms;  // It needs one of them.
  Demand demand = Demand::kNothing;
  std::vector<std::string_view> options;     // Those of the group "method" that it takes.
  std::vector<std::string_view> step_rules;  // Its choices for step_rule.
  int64_t max_iterations = 100'000;          // The default.
};

enum class Family { kLinearModel, kRecovery };
enum class ResponseKind { kNumber, kCount, kTwoClasses, kManyClasses };

struct ProblemInfo {
  std::string_view name;
  std::string_view summary;
  std::string_view objective;
  Family family;
  ResponseKind response;
  std::vector<std::string_view> penalties;  // The default first; empty if it takes none.
  std::vector<std::string_view> options;    // Names from Options().
  std::vector<Form> forms;
  // Those of Algorithms() that take one of the forms. "auto" always goes.
  std::vector<std::string_view> algorithms;
};

std::span<const OptionInfo> Options();
std::span<const AlgorithmInfo> Algorithms();
std::span<const ProblemInfo> Problems();

// Null for an unknown name.
const OptionInfo* FindOption(std::string_view name);
const ProblemInfo* FindProblem(std::string_view name);
const AlgorithmInfo* FindAlgorithm(std::string_view name);

// The penalty that the spec gives, else its problem's default; "none" if the problem takes none.
std::string_view PenaltyName(const Spec& spec);

// The largest lambda: 0 without a penalty, and 1 to stand for a default path.
double FirstLambda(const Spec& spec);

// What in the spec's penalty or bounds fails the demand: "the l1 penalty". Empty if nothing does.
std::string Obstacle(const Spec& spec, Demand demand);

// The algorithms that can solve the spec's problem with its penalty and bounds, without "auto".
std::vector<std::string_view> FittingAlgorithms(const Spec& spec);

// Whether the option may be given along with this algorithm, which may be "auto".
bool Applies(const OptionInfo& option, std::string_view algorithm);

// Refuses an algorithm that does not fit, and the settings that it does not take.
absl::Status CheckAlgorithm(const Spec& spec);

// INVALID_ARGUMENT with the message "spec.GROUP.NAME: complaint".
absl::Status OptionError(std::string_view name, std::string_view complaint);

// Everything that can be checked without the data. An error's message starts with its field, as
// OptionError's does, or with "spec.problem: ".
absl::Status CheckSpec(const Spec& spec);

}  // namespace nadir
