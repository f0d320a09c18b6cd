// Rows packed for their inner products, in panels of kSide.
#pragma once

#include <absl/functional/function_ref.h>

#include "core/kernel/coding.h"
#include "core/linalg/parallel.h"
#include "core/linalg/simd.h"

namespace nadir::kernel {

inline constexpr Index kSide = Index{3} * simd::kLanes<float>;
// Dense products are summed in runs of this length, which also bounds their rounding.
inline constexpr Index kRun = 64;

inline Index PanelsFor(Index rows) { return (rows + kSide - 1) / kSide; }

// Which pairs of panels are multiplied.
struct Pairs {
  bool is_lower = false;  // Only those whose source is not after the target.
  Index most_sources = std::numeric_limits<Index>::max();

  // How many of the source panels meet this target.
  Index For(Index target, Index sources) const {
    return std::min({sources, most_sources, is_lower ? target + 1 : sources});
  }
};

// Real is the precision of the products. The last panel is filled up with rows of no meaning.
template <class Real>
class Panels {
 public:
  // products[j * kSide + i] is of row j of the source panel and row i of the target panel. It may
  // be overwritten.
  using Receiver = absl::FunctionRef<void(Index target, Index source, Real* products)>;

  // Keeps views of `coding` and `features`. Interruptible.
  static std::unique_ptr<Panels> Of(const Coding& coding, const Features& features, Indices rows) {
    return (coding.table       ? Tabled
            : coding.is_sparse ? Sparse
                               : Dense)(coding, features, std::move(rows));
  }
  virtual ~Panels() = default;

  // Multiplies these of its panels with all that `pairs` allows, on one thread. Interruptible.
  virtual void Multiply(Range panels, const Panels& sources, Pairs pairs,
                        Receiver receive) const = 0;

  const Coding& coding() const { return coding_; }
  const Features& features() const { return features_; }
  const Indices& rows() const { return rows_; }
  Index size() const { return std::ssize(rows_); }
  Index panels() const { return PanelsFor(size()); }
  Index padded_size() const { return panels() * kSide; }
  // The rows in this panel that are no filling.
  Index Count(Index panel) const { return std::min(kSide, size() - panel * kSide); }
  // Each row's product with itself.
  const Real* squares() const { return squares_.data(); }
  // A product times this is gamma (u - centers).(v - centers).
  double unit() const { return unit_; }
  bool are_integers() const { return are_integers_; }

 protected:
  Panels(const Coding& coding, const Features& features, Indices rows)
      : coding_(coding), features_(features), rows_(std::move(rows)), squares_(padded_size()) {}

  const Coding& coding_;
  const Features& features_;
  Indices rows_;
  std::vector<Real> squares_;
  double unit_ = 1;
  bool are_integers_ = false;

 private:
  static std::unique_ptr<Panels> Dense(const Coding&, const Features&, Indices);
  static std::unique_ptr<Panels> Sparse(const Coding&, const Features&, Indices);
  static std::unique_ptr<Panels> Tabled(const Coding&, const Features&, Indices);
};

}  // namespace nadir::kernel
