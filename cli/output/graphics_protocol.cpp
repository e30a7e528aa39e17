#include "cli/output/graphics_protocol.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>

#include "engine/base/error.h"
#include "engine/base/machine.h"

namespace ndc::cli {
namespace {

/// The terminal of standard output, while it hands over each byte at once, without an echo.
class RawTerminal {
 public:
  RawTerminal() {
    std::array<char, 256> name{};
    // A background job would be stopped by the change.
    if (tcgetpgrp(STDOUT_FILENO) != getpgrp() ||
        ttyname_r(STDOUT_FILENO, name.data(), name.size()) != 0)
      return;
    descriptor_ = open(name.data(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    // Without the lock, another ndc could take these settings for those to restore.
    while (descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
      if (milliseconds_left() == 0) return;
      poll(nullptr, 0, 5);
    }
    if (tcgetattr(descriptor_, &saved_) != 0) return;
    termios raw = saved_;
    raw.c_lflag &= ~(ICANON | ECHO | ISIG);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    is_raw_ = tcsetattr(descriptor_, TCSANOW, &raw) == 0;
  }

  ~RawTerminal() {
    if (is_raw_) tcsetattr(descriptor_, TCSANOW, &saved_);
    if (descriptor_ >= 0) close(descriptor_);
    if (is_interrupted_) kill(0, SIGINT);
  }

  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;

  /// The parameters of its Primary Device Attributes, or "" if it gives none in time. Nothing if it
  /// cannot be asked now, as while the user has typed ahead.
  std::optional<std::string> device_attributes() {
    constexpr std::string_view query = "\x1b[c";
    constexpr std::string_view answer = "\x1b[?";
    if (!is_raw_ || has_input(0) || write(descriptor_, query.data(), query.size()) < 0)
      return std::nullopt;
    deadline_ = Clock::now() + timeout;
    std::string received;
    for (char byte = 0; milliseconds_left() > 0 && has_input(milliseconds_left()) &&
                        read(descriptor_, &byte, 1) == 1;
         received += byte) {
      // The answer is still awaited, or it would land in the shell's prompt.
      if (byte == static_cast<char>(saved_.c_cc[VINTR])) is_interrupted_ = true;
      if (const std::size_t start = received.find(answer); byte == 'c' && start != received.npos)
        return received.substr(start + answer.size());
    }
    return "";
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds timeout{1};

  int milliseconds_left() const {
    return std::max<int>(
        std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now()).count(), 0);
  }

  bool has_input(int milliseconds) const {
    pollfd input{descriptor_, POLLIN, 0};
    return poll(&input, 1, milliseconds) > 0;
  }

  int descriptor_ = -1;
  termios saved_{};
  bool is_raw_ = false;
  bool is_interrupted_ = false;
  Clock::time_point deadline_ = Clock::now() + timeout;
};

bool answers_with_sixel() {
  static std::optional<std::string> attributes;
  if (!attributes) attributes = RawTerminal().device_attributes();
  // The first parameter is the model, and 4 among the others means sixel.
  return attributes && (*attributes + ";").find(";4;") != std::string::npos;
}

/// A multiplexer inherits the variables of a terminal whose graphics it does not pass on.
bool is_in_multiplexer() {
  const std::string_view name = environment_variable("TERM");
  return name.starts_with("tmux") || name.starts_with("screen") ||
         std::ranges::any_of(std::array{"TMUX", "STY", "ZELLIJ"}, [](const char* variable) {
           return !environment_variable(variable).empty();
         });
}

std::optional<GraphicsProtocol> chosen_protocol(bool has_pixels) {
  const std::string_view wanted = environment_variable("NDC_GRAPHICS");
  if (wanted == "kitty") return GraphicsProtocol::kitty;
  if (wanted == "sixel") return GraphicsProtocol::sixel;
  if (wanted == "none") return std::nullopt;
  if (!wanted.empty() && wanted != "auto")
    throw Error("NDC_GRAPHICS cannot be '{}'", wanted)
        .hint("the choices are auto, kitty, sixel and none");
  // A pseudo-terminal with no screen behind it has no size in pixels, and would not answer.
  if (!has_pixels || is_in_multiplexer()) return std::nullopt;
  // Kitty's own query is printed as text by some terminals that lack its graphics.
  if (ndc::is_among(environment_variable("TERM"), "xterm-kitty xterm-ghostty"))
    return GraphicsProtocol::kitty;
  return answers_with_sixel() ? std::optional(GraphicsProtocol::sixel) : std::nullopt;
}

}  // namespace

std::optional<TerminalGraphics> terminal_graphics() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  const bool has_pixels =
      size.ws_col > 0 && size.ws_row > 0 && size.ws_xpixel > 0 && size.ws_ypixel > 0;
  const std::optional<GraphicsProtocol> protocol = chosen_protocol(has_pixels);
  if (!protocol) return std::nullopt;
  // Without a size, cells are taken to be a VT340's.
  return TerminalGraphics{*protocol, has_pixels ? size.ws_xpixel / size.ws_col : 10,
                          has_pixels ? size.ws_ypixel / size.ws_row : 20};
}

}  // namespace ndc::cli
