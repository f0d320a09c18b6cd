#include "plot/scale.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

namespace nadir::plot {
namespace {

constexpr double kMargin = 0.035;     // Of the span, at each end.
constexpr double kFlat = 1e-12;       // A smaller relative span is rounding.
constexpr double kFarthest = 100;     // In lengths of the axis.
constexpr int kLeastPlainPower = -3;  // 0.001 to 100000 are written out.
constexpr int kMostPlainPower = 5;

long double PowerOfTen(int power) { return std::pow(10.0L, power); }
int PowerBelow(long double value) {
  return static_cast<int>(std::floor(std::log10(value) + 1e-9L));
}

std::string WithMinusSign(const std::string& text) {
  return absl::StrReplaceAll(text, {{"-", "−"}});
}

// digits * 10^power, written out or in units of 10^unit.
Tick TickAt(int64_t digits, int power, std::optional<int> unit) {
  const auto value = static_cast<double>(digits * PowerOfTen(power));
  if (digits == 0) return {0, "0"};
  const int shift = power - unit.value_or(0);
  const std::string text = WithMinusSign(
      fmt::format("{:.{}f}", static_cast<double>(digits * PowerOfTen(shift)), std::max(0, -shift)));
  if (!unit) return {value, text};
  return {value, text + "×10", WithMinusSign(std::to_string(*unit))};
}

// The least of 1, 2, 5, 10, 20, ... and their tenths that reaches `least`, as digit and power.
std::pair<int, int> RoundStep(long double least) {
  const int power = PowerBelow(least);
  for (const int digit : {1, 2, 5}) {
    if (digit * PowerOfTen(power) >= least) return {digit, power};
  }
  return {1, power + 1};
}

}  // namespace

bool CanShow(const Axis& axis, double value) {
  return std::isfinite(value) && (!axis.log || value > 0);
}

Scale::Scale(const Axis& axis, std::span<const double> values, double from, double to)
    : log_(axis.log), whole_(axis.whole), from_(from), to_(to) {
  if (axis.reversed) std::swap(from_, to_);
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const double value : values) {
    if (!CanShow(axis, value)) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (least <= most) {
    if (least < axis.cap) most = std::min(most, axis.cap);
    low_ = log_ ? std::log10(Wide{least}) : least;
    high_ = log_ ? std::log10(Wide{most}) : most;
  }
  const Wide size = log_ ? 1 : std::max(std::abs(low_), std::abs(high_));
  Wide margin = kMargin * (high_ - low_);
  if (high_ - low_ <= kFlat * size) {
    margin = log_ || size == 0 ? 1 : std::max<Wide>(size / 10, whole_ ? 1 : 0);
  }
  low_ -= margin;
  high_ += margin;
}

double Scale::Pixel(double value) const {
  const Wide place = log_ ? std::log10(Wide{std::max(value, 0.0)}) : value;
  const Wide share = std::clamp<Wide>((place - low_) / (high_ - low_), -kFarthest, kFarthest);
  return from_ + static_cast<double>(share) * (to_ - from_);
}

std::vector<Tick> Scale::Ticks(int most) const {
  most = std::max(most, 2);
  std::vector<Tick> ticks = log_ ? LogTicks(most) : LinearTicks(low_, high_, most);
  // The margin may reach past the doubles.
  std::erase_if(ticks, [&](const Tick& tick) {
    return !CanShow({.log = log_}, tick.value) || (tick.value == 0 && tick.text != "0");
  });
  return ticks;
}

std::vector<Tick> Scale::LinearTicks(Wide low, Wide high, int most) const {
  const auto [digit, power] = RoundStep(std::max<Wide>((high - low) / most, whole_ ? 1 : 0));
  const Wide step = digit * PowerOfTen(power);
  const auto first = static_cast<int64_t>(std::ceil(low / step));
  const auto last = static_cast<int64_t>(std::floor(high / step));
  const int size = PowerBelow(std::max<int64_t>({-first, last, 1}) * step);
  const bool plain = size >= kLeastPlainPower && size <= kMostPlainPower;
  std::vector<Tick> ticks;
  for (int64_t k = first; k <= last; ++k) {
    ticks.push_back(TickAt(k * digit, power, plain ? std::nullopt : std::optional(size)));
  }
  return ticks;
}

std::vector<Tick> Scale::LogTicks(int most) const {
  const Wide decades = high_ - low_;
  if (decades < 1) return LinearTicks(std::pow(10.0L, low_), std::pow(10.0L, high_), most);
  const auto [digit, power] = RoundStep(std::max<Wide>(decades / (most + 2), 1));
  const int stride = digit * static_cast<int>(std::lround(PowerOfTen(power)));
  const bool plain = low_ > kLeastPlainPower - 1 && high_ < kMostPlainPower + 1;
  const bool names_halves = std::floor(high_) - std::ceil(low_) < 2;  // 1, 2, 5, 10, 20, ...
  std::vector<Tick> ticks;
  for (auto exponent = static_cast<int>(std::floor(low_)); exponent <= high_; ++exponent) {
    for (int factor = 1; factor <= (stride == 1 ? 9 : 1); ++factor) {
      const Wide place = exponent + std::log10(static_cast<Wide>(factor));
      if (place < low_ || place > high_) continue;
      Tick tick = TickAt(factor, exponent, plain ? std::nullopt : std::optional(exponent));
      if (!plain && factor == 1) tick.text = "10";
      const bool named =
          factor == 1 ? exponent % stride == 0 : names_halves && (factor == 2 || factor == 5);
      if (named || stride <= 5) ticks.push_back(named ? tick : Tick{tick.value});
    }
  }
  return ticks;
}

}  // namespace nadir::plot
