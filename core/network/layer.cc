#include "core/network/layer.h"

#include "core/linalg/tile.h"
#include "core/network/activation.h"
#include "core/network/panel_product.h"

namespace nadir::network {
namespace {

// So many rows of a panel stay in the first cache while the batch passes by.
constexpr Index kDepth = 128;

// Shares out a result of `rows` rows and `width` columns, a panel's columns at a time. A part gets
// the same panels in every product, and so finds their weights in its own cache.
template <class Visit>
void SharePanels(Index rows, Index width, Index depth, Team& team, const Visit& visit) {
  const Index padded = Padded(width);
  team.Share(static_cast<double>(rows * padded) * static_cast<double>(depth),
             [&](int part, int parts) {
               for (Index column = 0; column < padded; column += kPanelWidth) {
                 const Index own_width = std::min(kPanelWidth, padded - column);
                 const auto cut = [&](int at) {
                   const Index row = (rows * padded * at / parts - rows * column) / own_width;
                   return row >= rows ? rows : std::max<Index>(row, 0) / kTileRows * kTileRows;
                 };
                 if (const Range own{cut(part), cut(part + 1)}; own.size() > 0)
                   visit(column, own_width, own);
               }
             });
}

// turned[o kPanelWidth + i] = W(input + i, output + o), for i < inputs and o < outputs.
void Turn(const Layer& layer, const float* x, Index input, Index inputs, Index output,
          Index outputs, float* turned) {
  for (Index o = 0; o < outputs; o += kLanes) {
    const Panel panel = layer.PanelAt((output + o) / kPanelWidth);
    for (Index i = 0; i < inputs; i += kLanes) {
      TransposeSquare(x + panel.Row(input + i) + o % kPanelWidth, panel.width,
                      turned + o * kPanelWidth + i, kPanelWidth,
                      std::make_integer_sequence<int, kLanes>());
    }
  }
}

}  // namespace

void Forward(const Layer& layer, const float* x, const Batch& in, Index rows, Batch& out,
             Team& team) {
  SharePanels(rows, layer.outputs, layer.inputs, team, [&](Index column, Index width, Range own) {
    const Panel panel = layer.PanelAt(column / kPanelWidth);
    const Index ahead = Padded(kDepth * width * kTileRows / std::max(own.size(), 8 * kTileRows));
    for (Index input = 0; input < layer.inputs; input += kDepth) {
      const Index depth = std::min(kDepth, layer.inputs - input);
      Index next = panel.Row(input + depth);
      for (Index row = own.begin; row < own.end; row += kTileRows, next += ahead) {
        const Index count = std::min(kTileRows, own.end - row);
        float* sums = out.Row(row) + column;
        Multiply({.left = in.Row(row) + input,
                  .left_row_step = in.step(),
                  .left_depth_step = 1,
                  .panel = x + panel.Row(input),
                  .panel_step = width,
                  .width = width,
                  .depth = depth,
                  .start = input == 0 ? x + panel.biases : sums,
                  .start_step = input == 0 ? 0 : out.step(),
                  .out = sums,
                  .out_step = out.step(),
                  .upcoming = {{x, 1}, next, std::min(ahead, layer.first + layer.size() - next)}},
                 count);
        if (input + depth < layer.inputs || layer.activation == Activation::kLinear) continue;
        for (Index i = 0; i < count; ++i) Activate(layer.activation, sums + i * out.step(), width);
      }
    }
  });
}

void Backward(const Layer& layer, const float* x, const Batch& slopes, Index rows, Activation below,
              const Batch& in, Batch& in_slopes, Team& team) {
  SharePanels(rows, layer.inputs, layer.outputs, team, [&](Index column, Index width, Range own) {
    alignas(64) float turned[kDepth * kPanelWidth];
    for (Index output = 0; output < layer.outputs; output += kDepth) {
      const Index depth = std::min(kDepth, layer.outputs - output);
      Turn(layer, x, column, width, output, depth, turned);
      for (Index row = own.begin; row < own.end; row += kTileRows) {
        const Index count = std::min(kTileRows, own.end - row);
        float* sums = in_slopes.Row(row) + column;
        Multiply({.left = slopes.Row(row) + output,
                  .left_row_step = slopes.step(),
                  .left_depth_step = 1,
                  .panel = turned,
                  .panel_step = kPanelWidth,
                  .width = width,
                  .depth = depth,
                  .start = output == 0 ? nullptr : sums,
                  .start_step = in_slopes.step(),
                  .out = sums,
                  .out_step = in_slopes.step()},
                 count);
        if (output + depth < layer.outputs || below == Activation::kLinear) continue;
        for (Index i = 0; i < count; ++i, sums += in_slopes.step()) {
          const float* values = in.Row(row + i) + column;
          for (Index j = 0; j < width; j += kLanes)
            simd::Store(ThroughActivation(below, Load(values + j), Load(sums + j)), sums + j);
        }
      }
    }
  });
}

void Differentiate(const Layer& layer, const Batch& in, const Batch& slopes, Index rows,
                   const BlockUpdate& update, Team& team) {
  constexpr Index kUpdateWork = 16;  // A variable's update, in multiply-adds.
  const BlockUpdate::Footprint footprint = update.footprint();
  SharePanels(layer.inputs, layer.outputs, rows + kUpdateWork, team,
              [&](Index column, Index width, Range own) {
                const Panel panel = layer.PanelAt(column / kPanelWidth);
                alignas(64) float gradient[kTileRows * kPanelWidth];
                for (Index input = own.begin; input < own.end; input += kTileRows) {
                  const Index count = std::min(kTileRows, own.end - input);
                  Multiply({.left = in.Row(0) + input,
                            .left_row_step = 1,
                            .left_depth_step = in.step(),
                            .panel = slopes.Row(0) + column,
                            .panel_step = slopes.step(),
                            .width = width,
                            .depth = rows,
                            .out = gradient,
                            .out_step = width,
                            .upcoming = {footprint, panel.Row(input), count * width}},
                           count);
                  update.Apply(panel.Row(input), count * width, gradient, 1);
                }
                if (own.begin == 0) DifferentiateBiases(panel, slopes, rows, update);
              });
}

void DifferentiateBiases(const Panel& panel, const Batch& slopes, Index rows,
                         const BlockUpdate& update) {
  constexpr float kOne = 1;
  alignas(64) float gradient[kPanelWidth];
  Multiply({.left = &kOne,
            .panel = slopes.Row(0) + panel.output,
            .panel_step = slopes.step(),
            .width = panel.width,
            .depth = rows,
            .out = gradient},
           1);
  update.Apply(panel.biases, panel.width, gradient, 0);
}

}  // namespace nadir::network
