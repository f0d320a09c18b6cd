// What the atoms' part of the objective depends on while the codes stay as they are, and the steps
// that lower it. Atoms are the columns of a matrix, which is D' by columns and so D in C order.
#pragma once

#include "core/linalg/gemm.h"

namespace nadir::dictionary {

// Gives the atom a norm of 1, rounded down so that it is no more as a float either. False, with the
// atom unchanged, if it has no direction.
template <class Real>
bool Normalize(Eigen::Ref<Eigen::VectorX<Real>> atom) {
  const double norm = atom.template cast<double>().norm();
  if (!(norm > 1e-30 && norm < kInfinity)) return false;
  atom *= static_cast<Real>((1 - 0x1p-23) / norm);
  return true;
}

template <class Real>
class CodeMoments {
 public:
  // Both start at 0.
  CodeMoments(Index features, Index atoms);

  MatrixOf<Real> codes;  // The weighted sum of z z'.
  MatrixOf<Real> rows;   // That of a z'.

  void Scale(Real factor);
  // Forgets atom k's rows, and holds it at `atom` as firmly as rows with this sum of z_k^2 would.
  void Anchor(Index k, const Eigen::Ref<const Eigen::VectorX<Real>>& atom, Real firmness);
  // Moves each atom in turn to its best place on the unit sphere. Interruptible between atoms.
  void Improve(MatrixOf<Real>& atoms);
  // The norm of the gradient's part that the bounds on the atoms do not hold back, over that of
  // all.
  double Residual(const MatrixOf<Real>& atoms);

 private:
  // The pulls on `count` atoms from `first` on: minus the gradient.
  void FindPulls(const MatrixOf<Real>& atoms, Index first, Index count);

  MatrixOf<Real> pulls_;  // On one block of atoms. Once an atom has moved, its step.
};

}  // namespace nadir::dictionary
