// The specialised iterations, in either precision.
#pragma once

#include "core/imaging/planes.h"

namespace nadir::imaging {

class Restoration;

enum class Precision { kSingle, kDouble };

// What an engine can tell of its image at little cost. It proves nothing.
struct Reading {
  double objective = 0;
  double gap = 0;
};

class Engine {
 public:
  // The most updates in one Run.
  static constexpr int kMostUpdates = 15;

  virtual ~Engine() = default;

  // May throw Interrupted, after which estimate() is still sound.
  virtual Reading Run(int updates) = 0;
  // Without a residual. Before any update it is the start.
  virtual Estimate estimate() const = 0;
  // The updates so far, which set the lengths of the steps.
  int64_t age() const { return age_; }

 protected:
  explicit Engine(int64_t age) : age_(age) {}
  int64_t age_;
};

// An empty field stands for 0. Otherwise it is 0 at the far edges, where G is.
struct EngineStart {
  Estimate estimate;
  int64_t age = 0;
};

// Denoises `observed`, whose numbers must outlive the engine. Lambda is above 0.
std::unique_ptr<Engine> MakeSweep(const ImageShape& shape, const Values& observed, double lambda,
                                  const EngineStart& start, Precision precision);
std::unique_ptr<Engine> MakeCosineAdmm(const Restoration& problem, double lambda,
                                       const EngineStart& start, Precision precision);

}  // namespace nadir::imaging
