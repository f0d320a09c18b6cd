// White noise spreads evenly over the frequencies of a small block, and a picture mostly does not.
// So the blocks with the least energy at low frequencies are picked, and the noise is measured at
// their high ones, which the picking has not biased (Ponomarenko and others).
#include <array>
#include <numbers>

#include "core/imaging/noise.h"

namespace nadir::imaging {
namespace {

constexpr int64_t kBlockSide = 8;
constexpr int64_t kMostBlocks = 8192;

struct BlockEnergy {
  double low = 0;
  double high = 0;  // The mean over those frequencies.
  bool is_clipped = false;
};

class BlockMeter {
 public:
  explicit BlockMeter(const Restoration& problem)
      : problem_(problem),
        rows_(std::min(kBlockSide, problem.shape().height)),
        columns_(std::min(kBlockSide, problem.shape().width)),
        down_(Basis(rows_)),
        across_(Basis(columns_)) {}

  int64_t rows() const { return rows_; }
  int64_t columns() const { return columns_; }
  int64_t HighFrequencies() const {
    int64_t count = 0;
    for (int64_t k = 0; k < rows_ * columns_; ++k) count += IsHigh(k / columns_, k % columns_);
    return count;
  }

  BlockEnergy At(int64_t corner) const {
    Square block{};
    int64_t extremes = 0;
    const Tensor& observed = problem_.observed();
    for (int64_t i = 0; i < rows_; ++i) {
      for (int64_t j = 0; j < columns_; ++j) {
        const double value = observed[corner + i * problem_.shape().width + j];
        extremes += value <= problem_.lowest() || value >= problem_.highest();
        block[i][j] = value - observed[corner];
      }
    }
    const Square spectrum = TurnedProduct(across_, TurnedProduct(down_, block));
    BlockEnergy energy{.is_clipped = extremes > 2};
    for (int64_t i = 0; i < rows_; ++i) {
      for (int64_t j = i == 0 ? 1 : 0; j < columns_; ++j)
        (IsHigh(i, j) ? energy.high : energy.low) += spectrum[i][j] * spectrum[i][j];
    }
    return energy;
  }

 private:
  using Square = std::array<std::array<double, kBlockSide>, kBlockSide>;

  bool IsHigh(int64_t i, int64_t j) const { return 2 * (i + j) > rows_ + columns_ - 2; }

  // Orthonormal cosines, a row each.
  static Square Basis(int64_t length) {
    Square basis{};
    const auto n = static_cast<double>(length);
    for (int k = 0; k < length; ++k) {
      for (int i = 0; i < length; ++i)
        basis[k][i] =
            std::sqrt((k == 0 ? 1 : 2) / n) * std::cos(std::numbers::pi * k * (i + 0.5) / n);
    }
    return basis;
  }

  // (a b)'.
  static Square TurnedProduct(const Square& a, const Square& b) {
    Square product{};
    for (int64_t i = 0; i < kBlockSide; ++i) {
      std::array<double, kBlockSide> row{};
      for (int64_t k = 0; k < kBlockSide; ++k) {
        for (int64_t j = 0; j < kBlockSide; ++j) row[j] += a[i][k] * b[k][j];
      }
      for (int64_t j = 0; j < kBlockSide; ++j) product[j][i] = row[j];
    }
    return product;
  }

  const Restoration& problem_;
  int64_t rows_;
  int64_t columns_;
  Square down_;
  Square across_;
};

// Blocks at even steps. The steps are odd, so that they do not keep to a JPEG file's own blocks.
std::vector<BlockEnergy> SampleBlocks(const ImageShape& shape, const BlockMeter& meter) {
  const int64_t down = shape.height - meter.rows() + 1;
  const int64_t across = shape.width - meter.columns() + 1;
  const auto count = [&](int64_t step) {
    return shape.channels * ((down - 1) / step + 1) * ((across - 1) / step + 1);
  };
  int64_t step = 1;
  while (count(step) > kMostBlocks) step += 2;
  std::vector<BlockEnergy> blocks;
  for (int64_t channel = 0; channel < shape.channels; ++channel) {
    for (int64_t y = 0; y < down; y += step) {
      for (int64_t x = 0; x < across; x += step)
        blocks.push_back(meter.At(shape.Row(channel, y) + x));
    }
  }
  return blocks;
}

}  // namespace

double EstimateNoise(const Restoration& problem) {
  const BlockMeter meter(problem);
  std::vector<BlockEnergy> blocks = SampleBlocks(problem.shape(), meter);
  // Blocks that are blank or clipped show too little noise. They count only if few others are left.
  const auto misleads = [](const BlockEnergy& block) {
    return block.is_clipped || block.low + block.high == 0;
  };
  if (std::count_if(blocks.begin(), blocks.end(), misleads) < 0.8 * std::ssize(blocks))
    std::erase_if(blocks, misleads);

  const int64_t kept = std::min(std::max<int64_t>(std::ssize(blocks) / 8, 256), std::ssize(blocks));
  std::ranges::nth_element(blocks, blocks.begin() + kept - 1, {}, &BlockEnergy::low);
  blocks.resize(kept);
  std::ranges::nth_element(blocks, blocks.begin() + kept / 2, {}, &BlockEnergy::high);
  // The median of a chi-square, by Wilson and Hilferty.
  const auto degrees = static_cast<double>(meter.HighFrequencies());
  const double median = degrees * std::pow(1 - 2 / (9 * degrees), 3);
  const double noise = degrees > 0 ? std::sqrt(blocks[kept / 2].high / median) : 0;
  return noise > 1e-7 * problem.spread() ? noise : 0;
}

}  // namespace nadir::imaging
