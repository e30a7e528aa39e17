#include "cli/output/streams.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <mutex>
#include <random>

#include "engine/base/error.h"
#include "engine/base/interrupt.h"
#include "engine/base/machine.h"
#include "engine/parallel/scheduler.h"
#include "engine/storage/file.h"
#include "io/opening.h"

namespace ndc::cli {

namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

std::mutex terminal_mutex;
std::atomic<bool> shows_status = false;
bool is_at_line_start = true;
bool is_silent = false;
bool ignores_terminals = false;

void write_unchecked(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

/// Stands for the escape character of ndc's own sequences until it is written. No file can know it.
const std::string& escape_mark() {
  static const std::string mark =
      formatted("<{:x}{:x}>", std::random_device()(), std::random_device()());
  return mark;
}

std::string control_string_end() { return escape_mark() + "\\"; }

std::string for_terminal(std::string_view text) {
  const std::string inert = without_controls(text, "\n\t");
  const std::vector<std::string_view> parts = split_text(inert, escape_mark());
  return joined({parts.begin(), parts.end()}, "\x1b");
}

/// Keeps the status line away while `text` is written.
std::unique_lock<std::mutex> clear_terminal_for(std::string_view text) {
  std::unique_lock lock(terminal_mutex);
  if (shows_status.exchange(false)) write_unchecked(erase_line);
  if (!text.empty()) is_at_line_start = text.ends_with('\n');
  return lock;
}

bool allows_colour() {
  return environment_variable("NO_COLOR").empty() && environment_variable("TERM") != "dumb";
}

bool is_terminal(int descriptor) { return !ignores_terminals && isatty(descriptor) != 0; }

std::optional<Terminal> terminal_on(int descriptor) {
  winsize size{};
  if (!is_terminal(descriptor) || ioctl(descriptor, TIOCGWINSZ, &size) != 0) return std::nullopt;
  escape_mark();  // Before --each forks, so that all its processes have the same.
  Terminal terminal;
  if (size.ws_col > 0 && size.ws_row > 0) terminal = {size.ws_col, size.ws_row};
  const bool has_rgb = environment_variable("COLORTERM") == "truecolor" ||
                       environment_variable("COLORTERM") == "24bit";
  if (allows_colour())
    terminal.colours = has_rgb ? Terminal::Colours::rgb : Terminal::Colours::indexed;
  return terminal;
}

}  // namespace

void write_descriptor(int descriptor, std::string_view name, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno == EPIPE) throw ClosedPipe();
    if (written < 0 && errno != EINTR) throw os_error("write", name);
    text.remove_prefix(std::max<ssize_t>(written, 0));
    throw_if_interrupted();
  }
}

std::string style_code(std::string_view parameters) {
  return formatted("{}[{}m", escape_mark(), parameters);
}

std::string control_string(std::string_view content) {
  return formatted("{}{}{}", escape_mark(), content, control_string_end());
}

void write_standard_output(std::string_view text) {
  if (is_silent) return;
  static const bool is_shown = is_terminal(STDOUT_FILENO);
  if (!is_shown) return write_descriptor(STDOUT_FILENO, "standard output", text);
  const auto lock = clear_terminal_for(text);
  if (text.find(control_string_end()) == text.npos)
    return write_descriptor(STDOUT_FILENO, "standard output", for_terminal(text));
  // A terminal swallows all that follows a picture that Ctrl-C has cut short, until it is ended.
  const GracefulShutdown shutdown;
  try {
    write_descriptor(STDOUT_FILENO, "standard output", for_terminal(text));
  } catch (const Interrupted&) {
    write_descriptor(STDOUT_FILENO, "standard output", for_terminal(control_string_end()));
    throw;
  }
}

void flush_standard_output() {
  if (struct stat status{};
      !is_silent && fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode))
    File::duplicate(STDOUT_FILENO, "standard output")->flush();
}

void write_standard_error(std::string_view text) {
  if (is_silent) return;
  const auto lock = clear_terminal_for(text);
  write_unchecked(for_terminal(text));
}

void ignore_terminals() { ignores_terminals = true; }

void silence_streams() { is_silent = true; }

std::optional<Terminal> output_terminal() { return terminal_on(STDOUT_FILENO); }

void set_status_line(std::string_view text) {
  const std::lock_guard lock(terminal_mutex);
  if (!is_at_line_start || (text.empty() && !shows_status)) return;
  shows_status = !text.empty();
  write_unchecked(formatted("\r{}\x1b[K", text));
}

void end_terminal_line() { write_standard_error(is_at_line_start ? "" : "\n"); }

void erase_status_line_at_exit() {
  if (!shows_status) return;
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, erase_line.data(), erase_line.size());
}

std::optional<Index> status_line_width() {
  const std::optional<Terminal> terminal = terminal_on(STDERR_FILENO);
  const pid_t foreground = terminal ? tcgetpgrp(STDERR_FILENO) : -1;
  if (!terminal || environment_variable("TERM") == "dumb" ||
      (foreground > 0 && foreground != getpgrp()))
    return std::nullopt;
  return terminal->columns;
}

bool input_is_terminal() { return is_terminal(STDIN_FILENO); }

bool is_input_waiting() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, 0) > 0;
}

bool errors_have_colour() { return is_terminal(STDERR_FILENO) && allows_colour(); }

std::string read_text(const std::string& path, Index limit) {
  const auto read = [&] {
    constexpr std::size_t step = 65536;
    const FilePtr file = io::open_file_or_input(path);
    std::string text;
    for (std::size_t got = step; got == step && std::ssize(text) <= limit;) {
      text.resize(text.size() + step);
      got = file->read_next(std::as_writable_bytes(std::span(text).last(step)));
      text.resize(text.size() - step + got);
    }
    return Message().put_text(text);
  };
  return parallel::compute_once("reading " + path, read).take_text();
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

}  // namespace ndc::cli
