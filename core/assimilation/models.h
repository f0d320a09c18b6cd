// The dynamical models that come with Nadir.
#pragma once

#include <memory>

#include "core/assimilation/dynamics.h"
#include "core/types/attachment.h"

namespace nadir::assimilation {

// Where the variables lie: row by row, and periodic both ways. A vector is one row.
struct Grid {
  int64_t rows = 1;
  int64_t columns = 1;

  int64_t size() const { return rows * columns; }
  std::vector<int64_t> Shape() const {
    return rows == 1 ? std::vector{columns} : std::vector{rows, columns};
  }
};

// A Runge-Kutta step of dx_i/dt = (x_{i+1} - x_{i-2}) x_{i-1} - x_i + forcing, on a ring.
std::unique_ptr<Dynamics> MakeLorenz96(int64_t size, double dt, double forcing);

// An Euler step of c_t + u c_x + v c_y = diffusion (c_xx + c_yy), with upwind differences for the
// flow. x runs along the rows and y down them. Stable while dt (|u| + |v| + 4 diffusion) <= 1.
std::unique_ptr<Dynamics> MakeAdvectionDiffusion(Grid grid, double dt, double u, double v,
                                                 double diffusion);

// x <- matrix x, for a square matrix.
std::unique_ptr<Dynamics> MakeLinearStep(const Attachment& matrix);

}  // namespace nadir::assimilation
