// The names in a spec and in a model of `assimilate`.
#pragma once

#include <string_view>

#include "core/types/spec.h"

namespace nadir::assimilation {

// The values of assimilation.model. A custom one is a Dynamics of the calling program.
inline constexpr std::string_view kLorenz96 = "lorenz96";
inline constexpr std::string_view kAdvectionDiffusion = "advection-diffusion";
inline constexpr std::string_view kLinearStep = "linear";
inline constexpr std::string_view kCustom = "custom";

// Fills in the settings of the model that were left out.
AssimilationOptions WithDefaults(AssimilationOptions options);

// Arrays of a run: the background's in the model's annex, and the analysis's in the fit's.
inline constexpr const char* kState = "state";  // At step 0, in the grid's shape.
inline constexpr const char* kFinalState = "final_state";
inline constexpr const char* kSeries = "series";    // Steps + 1 by the watched variables.
inline constexpr const char* kMisfits = "misfits";  // Rows of an observed step and its rms misfit.
inline constexpr const char* kTerms = "terms";
enum Term { kBackgroundTerm, kModelTerm, kObservationTerm, kRmsMisfit };

// Only in the fit's annex.
inline constexpr const char* kTrajectory = "trajectory";  // Unless the first state determines it.
inline constexpr const char* kControl = "control";
inline constexpr const char* kApproach = "approach";
enum Approach { kKeep, kFittedSteps };

// Only in the model's: the most observed variables, and rows of step, index and value for the
// observations of those and of the last step.
inline constexpr const char* kWatched = "watched";
inline constexpr const char* kShownReadings = "shown_readings";

}  // namespace nadir::assimilation
