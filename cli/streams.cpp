#include "cli/streams.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "engine/core/error.h"
#include "engine/core/file.h"
#include "engine/core/interrupt.h"

namespace ndc {

void write_standard_output(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (written < 0 && errno == EPIPE) throw ClosedPipe();
    if (written < 0 && errno != EINTR) throw os_error("write", "standard output");
    text.remove_prefix(std::max<ssize_t>(written, 0));
    throw_if_interrupted();
  }
}

void write_standard_error(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

std::optional<Index> terminal_width() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : 80;
}

bool input_is_terminal() { return isatty(STDIN_FILENO) != 0; }

bool errors_have_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  return isatty(STDERR_FILENO) != 0 && (refusal == nullptr || *refusal == '\0');
}

std::string read_text(const std::string& path, Index limit) {
  constexpr std::size_t step = 65536;
  const FilePtr file =
      path == "-" ? File::duplicate(STDIN_FILENO, "standard input") : File::open_for_reading(path);
  std::string text;
  for (std::size_t got = step; got == step && std::ssize(text) <= limit;) {
    text.resize(text.size() + step);
    got = file->read_next(std::as_writable_bytes(std::span(text).last(step)));
    text.resize(text.size() - step + got);
  }
  return text;
}

std::optional<std::string> read_line(Index limit) {
  std::clearerr(stdin);
  std::string line;
  for (int byte = 0; byte != '\n' && std::ssize(line) <= limit;) {
    byte = std::getc(stdin);
    if (byte == EOF) break;
    line += static_cast<char>(byte);
  }
  throw_if_interrupted();
  return line.empty() ? std::nullopt : std::optional(line);
}

}  // namespace ndc
