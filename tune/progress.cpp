#include "tune/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "tune/units.h"

namespace tensir::tune {
namespace {

constexpr double quiet_seconds = 10;  // between plain lines that bring no news

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

// A line that wraps cannot be redrawn, and the terminal may add ^C to it.
std::string fitted(const std::string& line) {
  winsize size{};
  int room = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 3 ? size.ws_col - 3 : 77;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool continues_character = (static_cast<unsigned char>(line[at]) & 0xc0U) == 0x80U;
    if (!continues_character && room-- == 0) return line.substr(0, at);
  }
  return line;
}

}  // namespace

ProgressLine::ProgressLine(std::string function, double budget, bool has_group)
    : function_(std::move(function)), budget_(budget), has_group_(has_group) {
  if (can_redraw()) painter_ = std::thread([this] { redraw_until_done(); });
}

ProgressLine::~ProgressLine() {
  if (!painter_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    done_ = true;
  }
  changed_.notify_one();
  painter_.join();
}

std::string ProgressLine::text() const {
  std::string line = fmt::format("{}: {:.0f} s left, {} tried", function_,
                                 std::ceil(std::max(0.0, budget_ - watch_.seconds())), progress_.tried);
  if (progress_.rejected > 0) line += fmt::format(", {} rejected", progress_.rejected);
  if (progress_.best_seconds > 0) {
    line += fmt::format(", best {}/{}", duration_text(progress_.best_seconds), has_group_ ? "item" : "call");
  }
  if (progress_.speedup > 0) line += fmt::format(" ({:.2f}x)", progress_.speedup);
  return line;
}

void ProgressLine::redraw_until_done() {
  std::unique_lock lock(mutex_);
  while (!done_) {
    std::fprintf(stderr, "\r%s\x1b[K", fitted(text() + ", " + progress_.activity).c_str());
    changed_.wait_for(lock, std::chrono::milliseconds(500));
  }
  std::fputs("\r\x1b[K", stderr);
}

void ProgressLine::update(const Progress& progress) {
  const std::lock_guard lock(mutex_);
  const bool is_news = progress.speedup != progress_.speedup;
  progress_ = progress;
  changed_.notify_one();
  if (!painter_.joinable() && (is_news || watch_.seconds() - printed_at_ > quiet_seconds)) {
    printed_at_ = watch_.seconds();
    std::fprintf(stderr, "%s\n", text().c_str());
  }
}

}  // namespace tensir::tune
