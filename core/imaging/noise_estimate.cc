// White noise spreads evenly over the frequencies of a small block, and a picture mostly does not.
// So the blocks with the least energy at low frequencies are picked, and the noise is measured at
// their high ones, which the picking has not biased (Ponomarenko and others). Noise
// that a camera or JPEG has smoothed lacks those frequencies, but is about white at half the size.
#include <array>
#include <functional>
#include <numbers>

#include "core/imaging/noise.h"

namespace nadir::imaging {
namespace {

constexpr int64_t kBlockSide = 8;
constexpr int64_t kMostBlocks = 8192;

struct BlockEnergy {
  double low = 0;
  double high = 0;
  double brightness = 0;
  bool is_clipped = false;
};

// A block's entries are sums of `bin` x `bin` pixels over `bin`, so white noise keeps its strength.
// With a `bin` above 1, the image must hold a whole block.
class BlockMeter {
 public:
  BlockMeter(const Restoration& problem, int64_t bin)
      : problem_(problem),
        bin_(bin),
        rows_(std::min(kBlockSide, problem.shape().height)),
        columns_(std::min(kBlockSide, problem.shape().width)),
        down_(Basis(rows_)),
        across_(Basis(columns_)) {}

  int64_t rows() const { return rows_ * bin_; }
  int64_t columns() const { return columns_ * bin_; }
  int64_t LowFrequencies() const { return rows_ * columns_ - 1 - HighFrequencies(); }
  int64_t HighFrequencies() const {
    int64_t count = 0;
    for (int64_t k = 0; k < rows_ * columns_; ++k) count += IsHigh(k / columns_, k % columns_);
    return count;
  }

  BlockEnergy At(int64_t corner) const {
    Square block{};
    int64_t extremes = 0;
    const Tensor& observed = problem_.observed();
    for (int64_t i = 0; i < rows(); ++i) {
      for (int64_t j = 0; j < columns(); ++j) {
        const double value = observed[corner + i * problem_.shape().width + j];
        extremes += value <= problem_.lowest() || value >= problem_.highest();
        block[i / bin_][j / bin_] += (value - observed[corner]) / static_cast<double>(bin_);
      }
    }
    const Square spectrum = TurnedProduct(across_, TurnedProduct(down_, block));
    const double shift = spectrum[0][0] / std::sqrt(static_cast<double>(rows() * columns()));
    BlockEnergy energy{.brightness = observed[corner] + shift,
                       .is_clipped = extremes > 2 * bin_ * bin_};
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
  int64_t bin_;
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
  // Blocks that are blank or clipped show too little noise. They count only if few others are left.
  const auto misleads = [](const BlockEnergy& block) {
    return block.is_clipped || block.low + block.high == 0;
  };
  if (std::count_if(blocks.begin(), blocks.end(), misleads) < 0.8 * std::ssize(blocks))
    std::erase_if(blocks, misleads);
  return blocks;
}

// Leaves the lesser items in front.
template <class Item, class Key>
double Quantile(std::span<Item> items, double share, const Key& key) {
  const auto at =
      items.begin() + static_cast<int64_t>(share * static_cast<double>(items.size() - 1));
  std::ranges::nth_element(items, at, {}, key);
  return std::invoke(key, *at);
}

// What the flattest of some blocks show.
struct Flatness {
  double high = 0;     // The strength of white noise that has their high frequencies.
  double low = 0;      // The same for their low ones.
  double scatter = 0;  // Of the blocks' energies. Noise gives about 1.3, and texture more.
};

Flatness FlatnessOf(std::span<BlockEnergy> blocks, const BlockMeter& meter) {
  const auto strength = [](double median, int64_t frequencies) {
    // The median of a chi-square, by Wilson and Hilferty.
    const auto degrees = static_cast<double>(frequencies);
    return degrees > 0 ? std::sqrt(median / degrees / std::pow(1 - 2 / (9 * degrees), 3)) : 0;
  };
  const auto energy = [](const BlockEnergy& block) { return block.low + block.high; };
  const double least = Quantile(blocks, 0.05, energy);
  const double scatter = least > 0 ? Quantile(blocks, 0.25, energy) / least : INFINITY;
  const size_t kept = std::min(std::max<size_t>(blocks.size() / 8, 32), blocks.size());
  std::ranges::nth_element(blocks, blocks.begin() + static_cast<int64_t>(kept) - 1, {},
                           &BlockEnergy::low);
  const auto flattest = blocks.first(kept);
  return {strength(Quantile(flattest, 0.5, &BlockEnergy::high), meter.HighFrequencies()),
          strength(Quantile(flattest, 0.5, &BlockEnergy::low), meter.LowFrequencies()), scatter};
}

// The medians over bands of brightness. A sensor's noise grows with the light, so the flattest
// blocks of the whole image would all be dark ones.
Flatness TypicalFlatness(std::span<BlockEnergy> blocks, const BlockMeter& meter) {
  std::ranges::sort(blocks, {}, &BlockEnergy::brightness);
  std::array<Flatness, 7> bands;
  const size_t size = blocks.size() / bands.size();
  if (size < 128) return FlatnessOf(blocks, meter);
  for (size_t i = 0; i < bands.size(); ++i)
    bands[i] = FlatnessOf(blocks.subspan(i * size, size), meter);
  const auto median = [&](double Flatness::*part) { return Quantile<Flatness>(bands, 0.5, part); };
  return {median(&Flatness::high), median(&Flatness::low), median(&Flatness::scatter)};
}

double WhiteNoise(const Restoration& problem) {
  const BlockMeter meter(problem, 1);
  std::vector<BlockEnergy> blocks = SampleBlocks(problem.shape(), meter);
  const double least = FlatnessOf(blocks, meter).high;
  const double typical = TypicalFlatness(blocks, meter).high;
  // Where they are near each other, the first has less texture in it.
  return typical > 1.25 * least ? typical : least;
}

// 0 unless the flattest parts hold more than the `white` noise at half the size, and that excess
// looks like noise. Texture grows faster towards low frequencies, the more so if it is blurred.
double SmoothedNoise(const Restoration& problem, double white) {
  if (std::min(problem.shape().height, problem.shape().width) < 8 * kBlockSide) return 0;
  const BlockMeter meter(problem, 2);
  std::vector<BlockEnergy> blocks = SampleBlocks(problem.shape(), meter);
  const auto excess = [&](double strength) { return strength * strength - white * white; };
  for (const auto measure : {TypicalFlatness, FlatnessOf}) {
    const auto [high, low, scatter] = measure(blocks, meter);
    const bool is_even = problem.deblurs() ? excess(low) < 9 * excess(high)
                                           : excess(low) < 3.2 * excess(high) && scatter < 1.5;
    if (high > 1.4 * white && is_even) return high;
  }
  return 0;
}

}  // namespace

Noise EstimateNoise(const Restoration& problem) {
  const double white = WhiteNoise(problem);
  const double smoothed = SmoothedNoise(problem, white);
  Noise noise = smoothed > 0 ? Noise{smoothed, true} : Noise{white};
  if (problem.deblurs()) {
    // Flat parts hide what rounding did at the edges, and deblurring magnifies it.
    const ImageTraits& traits = problem.traits();
    const double level =
        traits.depth == 8 ? static_cast<double>(traits.white.value_or(1)) / 255 : 0;
    const double rounding = level * std::hypot(1, traits.jpeg_step.value_or(0)) / std::sqrt(12);
    noise.strength = std::max({noise.strength, rounding, 5e-3 * problem.spread()});
  }
  return noise.strength > 1e-7 * problem.spread() ? noise : Noise();
}

}  // namespace nadir::imaging
