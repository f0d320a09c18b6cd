// A Newton step of the L1 SVM: the d that minimises
//
//   s d'B'W B d / 2 - v.d + |w + d|_1,
//
// where B is a band of A's rows, W holds their weights and s is a stiffness. The intercept's entry
// is not penalised.
#pragma once

#include "core/linalg/buffer.h"
#include "core/margin/margin_form.h"

namespace nadir {

// Solves by coordinate descent on a copy of the band's columns in single precision, whose rounding
// is relative to the step. The intercept is eliminated. Inside, columns have length 1 on all rows.
class BandColumns {
 public:
  struct Request {
    IndexSpan band;     // Rising.
    IndexSpan columns;  // The others' steps are 0.
    double stiffness;
    // A column also meets this share of the curvature that it would have outside the band, for each
    // of its entries within.
    double damping;
    double accuracy;  // No violation under this is worth a sweep.
    int most_sweeps;
  };

  // Takes a pass over the rows.
  explicit BandColumns(const MarginForm& form);

  // The size of an entry in the median column, or 1.
  double TypicalEntry() const;
  // Interruptible.
  Vector Solve(const Request& request, const Vector& x, Vector v);

 private:
  struct Entry {
    int32_t row;  // In the band.
    float value;
  };
  // Where a feature's next entry goes, and by what it is multiplied. A scale of 0 drops it.
  struct Cursor {
    Index at;
    double scale;
  };
  struct Column {
    Index feature;
    Index begin, end;
    double norm;
    double sum;        // Its product with the roots of the band's weights.
    double curvature;  // With `drag`.
    double drag;
    double pull;  // v, with the intercept eliminated.
    double start;
    double value;
    double violation;  // At the last visit. Negative for a zero that is held there.

    double Work() const { return static_cast<double>(end - begin) + 20; }
    // What a visit gains for its work.
    double Promise() const {
      return violation > 0 ? violation * violation / curvature / Work() : 0;
    }
  };

  void Copy(const Request& request);
  void Describe(const Request& request, const Vector& x, const Vector& v);
  void Sweep(const Request& request);
  void Visit(Column& column);

  const SignedRows& matrix_;
  double unit_;  // The mean weight.
  Array roots_;  // Of the weights over that.
  Array norms_;
  Indices lengths_;  // The columns' entries on all rows.

  std::vector<Cursor> cursors_;
  Buffer<Entry> entries_;
  Index capacity_ = 0;
  std::vector<Column> columns_;  // The shortest first.
  Eigen::VectorXf band_roots_;
  double stiffness_ = 0;
  double inertia_ = 0;  // The intercept's curvature, over the stiffness.

  Eigen::VectorXf change_;  // Of the band's scores, times their roots.
  double mean_change_ = 0;  // Which the intercept takes away.
};

}  // namespace nadir
