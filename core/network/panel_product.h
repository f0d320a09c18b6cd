// A few rows of a product with one panel, on operands that stay where they are.
#pragma once

#include "core/network/architecture.h"

namespace nadir::network {

inline constexpr Index kTileRows = 6;

// Numbers that are needed next, and are fetched a little at a time during a product.
struct Upcoming {
  BlockUpdate::Footprint memory;
  Index first = 0;
  Index count = 0;
};

// out(i, j) = start(i, j) + sum_r left(i, r) panel(r, j).
struct PanelProduct {
  const float* left;
  Index left_row_step;
  Index left_depth_step;
  const float* panel;
  Index panel_step;
  Index width;  // Padded, and at most kPanelWidth.
  Index depth;
  const float* start;  // Null for zeros.
  Index start_step;
  float* out;
  Index out_step;
  Upcoming upcoming;
};

// For at most kTileRows rows.
void Multiply(const PanelProduct& product, Index rows);

}  // namespace nadir::network
