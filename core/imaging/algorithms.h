// The algorithms of image restoration, as the driver sees them. Their points are estimates.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/imaging/restoration.h"

namespace nadir::imaging {

inline constexpr std::string_view kFusedSweep = "fused-sweep";
inline constexpr std::string_view kCosineAdmm = "cosine-admm";
inline bool IsSpecialized(std::string_view name) {
  return name == kFusedSweep || name == kCosineAdmm;
}

// Under the names "image", "dual_field" and "dual_residual". What is absent is empty.
Annex AsAnnex(const Estimate& estimate);
Estimate EstimateIn(const Annex& annex);

// An estimate that can be certified, and outlives the dataset, from one whose field may be empty.
// `updates` says about how much work went into it.
Point Completed(const Restoration& problem, double lambda, Estimate estimate, int64_t updates);
Certificate CertificateOf(const Restoration& problem, const Point& point, double lambda);

std::unique_ptr<Engine> MakeEngine(const Restoration& problem, double lambda,
                                   const EngineStart& start, Precision precision);

// Each keeps a view of the problem, and solves for this one lambda.
// The problem's own engine. A step is one Run, and its state is the engine's age, as "updates".
std::unique_ptr<Algorithm> MakeSpecialized(const Restoration& problem, double lambda,
                                           const EngineStart& start);
// An algorithm of the toolbox. `start.point` is an estimate, whose field may be empty.
std::unique_ptr<Algorithm> MakeGeneral(std::string_view name, const Restoration& problem,
                                       double lambda, Start start);
// For a point that needs no more work.
std::unique_ptr<Algorithm> MakeSettled(Point point, const Certificate& certificate);

}  // namespace nadir::imaging
