// Makhoul's method. With the even samples first and the odd ones backwards after them, and V their
// Fourier transform, coefficient k is (w[k] V[k] + conj(w[k]) V[n - k]) / 2, where w[k] is
// exp(-i pi k / 2n). Sine k is cosine n - k with every odd sample negated.
#include "core/imaging/cosine.h"

#include "core/imaging/lanes.h"

namespace nadir::imaging {
namespace {

// Calls task(item, work) for each item < count, with work space of `room` entries.
template <class Real, class Task>
void ForEachLine(int64_t count, double cost, int64_t room, const Task& task) {
  const auto parts = static_cast<int>(std::min<int64_t>(PartsFor(cost), count));
  ForEachPart(parts, [&](int part) {
    const Buffer<Phasors<Real>> work(room);
    for (int64_t item = count * part / parts; item < count * (part + 1) / parts; ++item)
      task(item, work.data());
  });
}

}  // namespace

template <class Real>
CosineAxis<Real>::CosineAxis(int64_t length) : length_(length), fft_(length) {
  for (int64_t k = 0; k < length; ++k) twiddles_.emplace_back(0.5 * Clockwise(k, 4 * length));
}

template <class Real>
template <class Load, class Store>
void CosineAxis<Real>::Analyze(bool odd, Phasors<Real>* work, Load load, Store store) const {
  const int64_t n = length_;
  const Real sign = odd ? -1 : 1;
  for (int64_t i = 0; i < n; i += 2) {
    work[i / 2] = load(i);
    if (i + 1 < n) work[n - 1 - i / 2] = load(i + 1) * sign;
  }
  fft_.Run(work);
  store(0, work[fft_.PlaceOf(0)]);
  for (int64_t k = 1; 2 * k <= n; ++k) {
    const Phasors<Real> low = work[fft_.PlaceOf(k)] * twiddles_[k];
    const Phasors<Real> high = work[fft_.PlaceOf(n - k)] * std::conj(twiddles_[k]);
    store(odd ? k : n - k, Phasors<Real>{}.PlusI(low - high));
    store(odd ? n - k : k, low + high);
  }
}

template <class Real>
template <class Load, class Store>
void CosineAxis<Real>::Synthesize(bool odd, Phasors<Real>* work, Load load, Store store) const {
  const int64_t n = length_;
  const Real scale = 1 / static_cast<Real>(n);
  // V is written backwards, so that the forward transform inverts it.
  work[0] = load(0) * scale;
  for (int64_t k = 1; 2 * k <= n; ++k) {
    const Phasors<Real> low = load(odd ? n - k : k) * (2 * scale);
    const Phasors<Real> high = load(odd ? k : n - k) * (2 * scale);
    work[k] = low.PlusI(high) * twiddles_[k];
    work[n - k] = low.MinusI(high) * std::conj(twiddles_[k]);
  }
  fft_.Run(work);
  const Real sign = odd ? -1 : 1;
  for (int64_t i = 0; i < n; i += 2) {
    store(i, work[fft_.PlaceOf(i / 2)]);
    if (i + 1 < n) store(i + 1, work[fft_.PlaceOf(n - 1 - i / 2)] * sign);
  }
}

template <class Real>
CosineTransform<Real>::CosineTransform(int64_t height, int64_t width)
    : height_(height),
      width_(width),
      down_(height),
      across_(width),
      panels_(panels() * bands() * kBand * kBand) {}

template <class Real>
Phasors<Real>* CosineTransform<Real>::Panel(int64_t panel) const {
  return reinterpret_cast<Phasors<Real>*>(panels_.data()) + panel * bands() * kBand;
}

template <class Real>
void CosineTransform<Real>::AnalyzeColumns(const Real* from, bool odd, int64_t panel,
                                           Phasors<Real>* work) const {
  Phasors<Real>* out = Panel(panel);
  const int64_t count = width_ - panel * kBand;
  const auto load = [count, width = width_, first = from + panel * kBand](int64_t y) {
    const Real* row = first + y * width;
    return Phasors<Real>{LoadSome<Real>(row, count),
                         LoadSome<Real>(row + kLanes<Real>, count - kLanes<Real>)};
  };
  down_.Analyze(odd, work, load, [out](int64_t k, const Phasors<Real>& value) { out[k] = value; });
  std::fill(out + height_, Panel(panel + 1), Phasors<Real>{});
}

template <class Real>
void CosineTransform<Real>::SynthesizeColumns(Real* to, bool odd, int64_t panel,
                                              Phasors<Real>* work) const {
  const int64_t count = width_ - panel * kBand;
  const auto store = [count, width = width_, first = to + panel * kBand](
                         int64_t y, const Phasors<Real>& value) {
    StoreSome<Real>(value.re, count, first + y * width);
    StoreSome<Real>(value.im, count - kLanes<Real>, first + y * width + kLanes<Real>);
  };
  // Rows lie too far apart for the processor to fetch them ahead by itself.
  const auto load = [in = Panel(panel), width = width_, first = to + panel * kBand](int64_t k) {
    __builtin_prefetch(first + k * width, 1, 2);
    __builtin_prefetch(first + k * width + kLanes<Real>, 1, 2);
    return Phasors<Real>{in[k].re, in[k].im};
  };
  down_.Synthesize(odd, work, load, store);
}

template <class Real>
void CosineTransform<Real>::TurnBand(int64_t band, Phasors<Real>* line, bool into_line) const {
  for (int64_t panel = 0; panel < panels(); ++panel) {
    // Each is a square of kBand rows of two registers.
    auto* from = reinterpret_cast<Pack<Real>*>(Panel(panel) + band * kBand);
    auto* to = reinterpret_cast<Pack<Real>*>(line + panel * kBand);
    if (!into_line) std::swap(from, to);
    for (int i = 0; i < 2; ++i) {
      for (int j = 0; j < 2; ++j) Transpose<Real>(from + i * kBand + j, 2, to + j * kBand + i, 2);
    }
  }
}

template <class Real>
void CosineTransform<Real>::Filter(const Real* from, Edit edit, Real* to, Parity analysis,
                                   Parity synthesis) {
  const double cost = 8.0 * static_cast<double>(height_ * width_);
  ForEachLine<Real>(panels(), cost, down_.room(), [&](int64_t panel, Phasors<Real>* work) {
    AnalyzeColumns(from, analysis.odd_down, panel, work);
  });
  const int64_t room = across_.room();
  ForEachLine<Real>(bands(), cost, room + panels() * kBand, [&](int64_t band, Phasors<Real>* work) {
    Phasors<Real>* line = work + room;
    const auto load = [line](int64_t x) { return Phasors<Real>{line[x].re, line[x].im}; };
    const auto store = [line](int64_t x, const Phasors<Real>& value) { line[x] = value; };
    TurnBand(band, line, /*into_line=*/true);
    across_.Analyze(analysis.odd_across, work, load, store);
    edit(band * width_ * kBand, width_ * kBand, reinterpret_cast<Real*>(line));
    if (to == nullptr) return;
    across_.Synthesize(synthesis.odd_across, work, load, store);
    TurnBand(band, line, /*into_line=*/false);
  });
  if (to == nullptr) return;
  ForEachLine<Real>(panels(), cost, down_.room(), [&](int64_t panel, Phasors<Real>* work) {
    SynthesizeColumns(to, synthesis.odd_down, panel, work);
  });
}

template class CosineTransform<float>;
template class CosineTransform<double>;

}  // namespace nadir::imaging
