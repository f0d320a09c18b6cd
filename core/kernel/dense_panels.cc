#include <cmath>

#include "core/kernel/panels.h"
#include "core/linalg/buffer.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/tile.h"

#if defined(__SSE2__)
#include <immintrin.h>
#endif

namespace nadir::kernel {
namespace {

// A block of sources stays in the second cache while the targets pass.
constexpr Index kSourceBytes = 640 << 10;
constexpr Index kLine = 64;

// Each word holds two 16-bit integers, and both products are added.
struct MultiplyAddPairs {
  using Words = simd::Pack<int32_t>;

  [[gnu::always_inline]] static void Apply(Words& sum, Words tall, int32_t word) {
    const Words wide = Words{} + word;
#if defined(__AVX512VNNI__)
    // With the intrinsic, g++ 12 copies every sum to another register and back.
    asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(tall), "v"(wide));
#elif defined(__AVX512BW__)
    sum += Words(_mm512_madd_epi16(__m512i(tall), __m512i(wide)));
#elif defined(__AVX2__) && !defined(__AVX512F__)
    sum += Words(_mm256_madd_epi16(__m256i(tall), __m256i(wide)));
#elif defined(__SSE2__) && !defined(__AVX2__)
    sum += Words(_mm_madd_epi16(__m128i(tall), __m128i(wide)));
#else
    sum += (tall >> 16) * (wide >> 16) + (tall << 16 >> 16) * (wide << 16 >> 16);
#endif
  }
};

// Word is Real, or int32_t for pairs of a lattice's integers.
template <class Real, class Word>
class DensePanels final : public Panels<Real> {
  static constexpr bool kIntegers = std::is_integral_v<Word>;
  using Entry = std::conditional_t<kIntegers, int16_t, Word>;
  using Shape = Tile<Word, std::conditional_t<kIntegers, MultiplyAddPairs, MultiplyAdd>>;

 public:
  DensePanels(const Coding& coding, const Features& features, Indices rows)
      : Panels<Real>(coding, features, std::move(rows)),
        depth_(kIntegers ? (features.columns + 1) / 2 : features.columns),
        words_(this->padded_size() * depth_) {
    this->are_integers_ = kIntegers;
    if (kIntegers) this->unit_ = coding.kernel.gamma * std::pow(coding.lattice->step, 2);
    const int parts = PartsFor(static_cast<double>(this->size() * (features.columns + 16)) * 4);
    ForEachPart(parts, [&](int part) {
      Fill({this->panels() * part / parts, this->panels() * (part + 1) / parts});
    });
  }

  void Multiply(Range panels, const Panels<Real>& sources, Pairs pairs,
                typename Panels<Real>::Receiver receive) const override {
    const auto& others = static_cast<const DensePanels&>(sources);
    const Index panel_bytes = kSide * depth_ * Index{sizeof(Word)};
    const Index block = std::clamp<Index>(kSourceBytes / (panel_bytes + 1), 2, 64);
    alignas(64) Word sums[kSide * kSide];
    alignas(64) Real converted[kIntegers ? kSide * kSide : 1];
    for (Index first = 0; first < others.panels(); first += block) {
      const Index last = std::min(first + block, others.panels());
      for (Index target = panels.begin; target < panels.end; ++target) {
        const Index end = pairs.For(target, last);
        if (end <= first) continue;
        CheckInterrupt();
        Lookahead next{reinterpret_cast<const char*>(Panel(target + 1)),
                       target + 1 < panels.end ? panel_bytes : 0, last - first};
        for (Index source = first; source < end; ++source) {
          const Index count = others.Count(source);
          MultiplyPanels(Panel(target), others.Panel(source), count, sums, next);
          if constexpr (kIntegers) {
            std::copy_n(sums, count * kSide, converted);
            receive(target, source, converted);
          } else {
            receive(target, source, sums);
          }
        }
      }
    }
  }

 private:
  // Fetches the next targets from memory a few lines at a time, during this many products.
  struct Lookahead {
    const char* at;
    Index bytes;
    Index products;
    Index lines =
        kRun * Shape::kHeight * Index{sizeof(Word)} / kLine / (kSide / Shape::kWidth * products) +
        1;

    [[gnu::always_inline]] void Advance() {
      for (Index k = 0; k < lines && bytes > 0; ++k, at += kLine, bytes -= kLine)
        __builtin_prefetch(at, 0, 2);
    }
  };

  const Word* Panel(Index panel) const { return words_.data() + panel * kSide * depth_; }

  void Fill(Range panels) {
    const Coding& coding = this->coding_;
    const Index columns = this->features_.columns;
    const double scale = kIntegers ? 1 / coding.lattice->step : std::sqrt(coding.kernel.gamma);
    const double* centers = coding.centers.data();
    Vector scratch(columns);
    std::vector<Entry> entries(kIntegers ? 2 * depth_ : depth_);
    std::vector<Word> plain(kSide * depth_);
    const auto* dense = std::get_if<DenseMatrix>(&this->features_.matrix);
    // Fills the entries, and returns their square. The next row is so many numbers ahead.
    const auto convert = [&, to = entries.data()](const auto* row, Index ahead) {
      for (Index j = 0; j < std::min<Index>(columns, 256); j += 8)
        __builtin_prefetch(row + ahead + j, 0, 2);
      double square = 0;
#pragma omp simd reduction(+ : square)
      for (Index j = 0; j < columns; ++j) {
        double value = (row[j] - centers[j]) * scale;
        if constexpr (kIntegers) value = std::nearbyint(value);
        to[j] = static_cast<Entry>(value);
        square += value * value;
      }
      return static_cast<Real>(square);
    };
    for (Index panel = panels.begin; panel < panels.end; ++panel) {
      CheckInterrupt();
      const Index count = this->Count(panel);
      for (Index i = 0; i < count; ++i) {
        const Index at = panel * kSide + i;
        const Index row = this->rows_[at];
        const Index ahead = (this->rows_[std::min(at + 1, this->size() - 1)] - row) * columns;
        if (dense != nullptr) {
          const auto read = [&](auto all) { return convert(all.data() + row * columns, ahead); };
          this->squares_[at] = std::visit(read, dense->values);
        } else {
          ReadRow(this->features_, row, scratch);
          this->squares_[at] = convert(scratch.data(), 0);
        }
        if (depth_ > 0) std::memcpy(&plain[i * depth_], entries.data(), depth_ * sizeof(Word));
      }
      std::fill(plain.begin() + count * depth_, plain.end(), Word{0});
      PackPanels<Shape::kHeight>(Strided<Word>{plain.data(), kSide, depth_, depth_, 1},
                                 words_.data() + panel * kSide * depth_);
    }
  }

  void MultiplyPanels(const Word* targets, const Word* sources, Index count, Word* sums,
                      Lookahead& next) const {
    constexpr Index kHeight = Shape::kHeight;
    for (Index first = 0; first == 0 || first < depth_; first += kRun) {
      const auto at = [&](const Word* panel, Index row) {
        return panel + (row / kHeight * depth_ + first) * kHeight + row % kHeight;
      };
      for (Index i = 0; i < kSide; i += kHeight) {
        for (Index j = 0; j < count; j += Shape::kWidth) {
          next.Advance();
          AddTile(at(targets, i), at(sources, j), std::min(kRun, depth_ - first), first == 0,
                  sums + j * kSide + i);
        }
      }
    }
  }

  [[gnu::noinline]] static void AddTile(const Word* tall, const Word* wide, Index depth,
                                        bool is_first, Word* sums) {
    Shape tile;
    tile.Add(tall, wide, depth, Shape::kHeight);
#pragma GCC unroll 24
    for (Index k = 0; k < Shape::kWidth * Shape::kPacks; ++k) {
      Word* to = sums + k / Shape::kPacks * kSide + k % Shape::kPacks * Shape::kLanes;
      const auto sum = tile.sums[k / Shape::kPacks][k % Shape::kPacks];
      simd::Store(is_first ? sum : sum + simd::Load<Word>(to), to);
    }
  }

  Index depth_;  // Words a row.
  Buffer<Word> words_;
};

}  // namespace

template <class Real>
std::unique_ptr<Panels<Real>> Panels<Real>::Dense(const Coding& coding, const Features& features,
                                                  Indices rows) {
  if (coding.UsesIntegers(std::is_same_v<Real, float>))
    return std::make_unique<DensePanels<Real, int32_t>>(coding, features, std::move(rows));
  return std::make_unique<DensePanels<Real, Real>>(coding, features, std::move(rows));
}

template std::unique_ptr<Panels<float>> Panels<float>::Dense(const Coding&, const Features&,
                                                             Indices);
template std::unique_ptr<Panels<double>> Panels<double>::Dense(const Coding&, const Features&,
                                                               Indices);

}  // namespace nadir::kernel
