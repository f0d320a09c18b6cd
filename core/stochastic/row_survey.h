// What steps on single rows need to know about linear terms.
//
// They work on the rows as stored: the intercept absorbs the constants that sparse rows leave out.
#pragma once

#include "core/forms/finite_sum.h"

namespace nadir {

struct RowSurvey {
  // `metric` may run on past the columns of the first output. `weights` are those of the rows.
  RowSurvey(const LinearTerms& linear, const Vector& metric, const Array& weights);

  // By column. The intercept's is raised to keep up with the constants that it absorbs.
  Vector metric;
  // What the constants add to the mean size of a row.
  double added_size = 0;
  // Each row's squared norm in the metric.
  Array sizes;
  // For each column of sparse rows, the share of the weight in rows that have an entry there.
  Vector presence;
};

}  // namespace nadir
