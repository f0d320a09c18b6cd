// The baseline for SCAD and MCP: ncvreg's method, which is coordinate descent with warm starts over
// three nested sets of columns (active, strong, all). Columns have mean 0 and variance 1.
#include <math.h>
#include <stdlib.h>

enum Set { kOther, kStrong, kActive };

static double MeanProduct(const double* a, const double* b, int size) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < size; ++i) sum += a[i] * b[i];
  return sum / size;
}

// The t that minimises (t - z)^2/2 + penalty(t).
static double Threshold(double z, double lambda, int scad, double gamma) {
  const double size = fabs(z);
  if (size <= lambda) return 0;
  if (size > gamma * lambda) return z;
  if (!scad) return copysign((size - lambda) / (1 - 1 / gamma), z);
  if (size <= 2 * lambda) return copysign(size - lambda, z);
  return copysign(((gamma - 1) * size - gamma * lambda) / (gamma - 2), z);
}

// `x` is column-major, `residuals` starts as the centred response, and `path` as zeros. A lambda is
// finished when no step exceeds `tolerance` and no column wants to enter.
void SolvePath(const double* x, int rows, int columns, double* residuals, const double* lambdas,
               int steps, int scad, double gamma, double tolerance, double* path) {
  char* sets = calloc(columns, sizeof(char));
  double* pulls = calloc(columns, sizeof(double));
  for (int step = 1; step < steps; ++step) {
    const double lambda = lambdas[step];
    const double cutoff = lambda - gamma / (gamma - 1 - scad) * (lambdas[step - 1] - lambda);
    double* coef = path + (size_t)step * columns;
    for (int j = 0; j < columns; ++j) {
      coef[j] = coef[j - columns];
      if (sets[j] != kActive) sets[j] = fabs(pulls[j]) > cutoff ? kStrong : kOther;
    }
    for (int set = kActive; set >= kOther;) {
      int unsettled = 0;
      for (int j = 0; j < columns; ++j) {
        if (sets[j] != set) continue;
        const double* column = x + (size_t)j * rows;
        pulls[j] = MeanProduct(column, residuals, rows);
        const double change = Threshold(coef[j] + pulls[j], lambda, scad, gamma) - coef[j];
        if (change == 0) continue;
        for (int i = 0; i < rows; ++i) residuals[i] -= change * column[i];
        coef[j] += change;
        unsettled |= set != kActive || fabs(change) > tolerance;
        sets[j] = kActive;
      }
      set = unsettled ? kActive : set - 1;
    }
  }
  free(sets);
  free(pulls);
}
