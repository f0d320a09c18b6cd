// The problem, and its exact split: the solution has no edge between two connected components of
// the graph of |S_ij| > lambda (Witten, Friedman and Simon; Mazumder and Hastie).
#pragma once

#include "core/graphical/graph.h"
#include "core/linalg/vector.h"

namespace nadir::graphical {

// Minimise -log det X + tr(S X) + lambda sum |X_ij|.
struct Problem {
  Block covariance;  // S.
  Array slack;       // S + diag(slack) is positive semidefinite.
  Array largest;     // Of each column's entries off the diagonal, in magnitude.
  bool penalizes_diagonal = true;
  bool is_singular = false;  // Known to be, without a factorisation.

  Index size() const { return covariance.cols(); }
  // Sets `largest`.
  void Survey();
  // There is none where a variance can shrink to 0 at no cost. Interruptible.
  bool HasOptimum(double lambda) const;
};

// The problem on some variables, each multiplied by a scale so that it reads
//
//   -log det X + tr(C X) + sum over i != j of Penalty(i, j) |X_ij| + offset,
//
// where C has a unit diagonal, which holds the diagonal's penalty. The dual maximises
// log det W + size + offset over the W with a unit diagonal and |W_ij - C_ij| <= Penalty(i, j).
class Component {
 public:
  // Keeps a view of `problem`.
  Component(const Problem& problem, Indices members, double lambda);

  Index size() const { return std::ssize(members_); }
  IndexSpan members() const { return members_; }
  double lambda() const { return lambda_; }
  const Array& scales() const { return scales_; }
  double offset() const { return offset_; }

  // These two hold off the diagonal.
  double C(Index i, Index j) const {
    return problem_->covariance(members_[i], members_[j]) * (scales_[i] * scales_[j]);
  }
  double Penalty(Index i, Index j) const { return lambda_ * (scales_[i] * scales_[j]); }
  // All of C(., j), read in order.
  Array Column(Index j) const;
  // The penalty's share of C_ii.
  double Ridge(Index i) const { return problem_->penalizes_diagonal ? Penalty(i, i) : 0; }

  // (1 - t) C + t I is a dual point for this t.
  double Shrinkage() const;
  // A diagonal matrix that lies below that point.
  Array Floor() const;

  // Writes X, on the component's scale, into a graph of all variables on the problem's.
  void AddTo(const Graph& own, Graph& whole) const;

 private:
  const Problem* problem_;
  Indices members_;
  double lambda_;
  Array scales_;
  double offset_ = 0;
};

// A component, and a matrix on its variables and scale.
struct Piece {
  Component component;
  Graph graph;
};

// The largest come first. With `keeps_edges`, the graph's edges join components too; otherwise
// those between two components are dropped.
std::vector<Piece> Split(const Problem& problem, double lambda, const Graph& graph,
                         bool keeps_edges);

}  // namespace nadir::graphical
