#include "client/cli/progress_line.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "client/cli/console.h"

namespace nadir::cli {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

constexpr int kBarWidth = 12;
constexpr size_t kUsualColumns = 80;
constexpr const char* kEraseLine = "\r\x1b[K";

bool CanRedraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string(terminal) != "dumb");
}

size_t TerminalColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                         : kUsualColumns;
}

int Share(double fraction, int whole) {
  return fraction > 0 ? static_cast<int>(std::min(fraction, 1.0) * whole) : 0;
}

}  // namespace

std::string Describe(const Progress& progress) {
  std::string text = fmt::format("{:3}%  {}", Share(progress.fraction, 100), progress.stage);
  if (const std::optional<Score>& score = progress.score) {
    // A terminal has no room for the gap as well, and it is the score that decides when to stop.
    if (progress.objective) text += fmt::format("  loss {:.4g}", *progress.objective);
    text += fmt::format("  {} {} {:.4g}", score->source, score->measure, score->value);
  } else {
    if (progress.objective) text += fmt::format("  objective {:.7g}", *progress.objective);
    if (progress.gap) text += fmt::format("  gap {:.1e}", *progress.gap);
  }
  if (progress.seconds > 0) text += fmt::format("  {:.1f} s", progress.seconds);
  return Printable(text);
}

ProgressLine::ProgressLine(bool quiet) : quiet_(quiet), live_(CanRedraw()) {}

ProgressLine::~ProgressLine() {
  if (drawn_) std::fputs(kEraseLine, stderr);
}

void ProgressLine::Show(const Progress& progress) {
  if (quiet_) return;
  const Clock::time_point now = Clock::now();
  const bool advanced = progress.fraction >= fraction_shown_ + 0.1 && now >= shown_ + 250ms;
  const bool ended = progress.fraction >= 1 && fraction_shown_ < 1;
  if (now < next_ && !advanced && !ended) return;
  shown_ = now;
  fraction_shown_ = progress.fraction;
  if (!live_) {
    next_ = now + std::clamp<Clock::duration>((now - start_) / 10, 1s, 60s);
    Tell(Describe(progress));
    return;
  }
  next_ = now + 50ms;
  const std::string line =
      fmt::format("[{:-<{}}] {}", std::string(Share(progress.fraction, kBarWidth), '#'), kBarWidth,
                  Describe(progress));
  // A line that filled the last column would wrap, and could not be redrawn.
  std::fputs((kEraseLine + line.substr(0, TerminalColumns() - 1)).c_str(), stderr);
  drawn_ = true;
}

}  // namespace nadir::cli
