#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <tuple>
#include <typeindex>

#include "engine/base/error.h"

namespace ndc {

enum class WarningMode : std::uint8_t { show, hide, strict };

/// While it lives, it decides what becomes of warnings. Without one they are hidden.
class WarningHandler {
 public:
  WarningHandler(WarningMode mode, std::function<void(const Error&)> show);
  ~WarningHandler();
  WarningHandler(const WarningHandler&) = delete;
  WarningHandler& operator=(const WarningHandler&) = delete;

  static WarningMode current_mode();

  /// Lets each warning be shown once more.
  void forget();

 private:
  friend bool warns_at(const Span& span);
  friend void warn(const Span& span, const std::function<Error()>& describe, std::size_t kind);
  friend void warn(const Error& warning);
  friend void advise(const Error& advice);

  WarningMode mode_;
  std::function<void(const Error&)> show_;
  WarningHandler* outer_;
  std::mutex mutex_;
  using Place = std::tuple<const Script*, std::uint32_t, std::uint32_t>;
  std::set<std::tuple<Place, std::type_index, std::size_t>> described_;
  std::set<std::pair<Place, std::string>> shown_;
};

/// Whether a warning at that place would be shown or thrown. If not, callers can skip their checks.
bool warns_at(const Span& span);

/// Shows a warning, once for each place. In strict mode it throws it instead. Thread-safe. Warnings
/// at one place differ if the types of their `describe` do, or their `kind`.
void warn(const Span& span, const std::function<Error()>& describe, std::size_t kind = 0);

/// The same for a warning about a file, which is shown once for each message.
void warn(const Error& warning);

/// As warn(), for something that changes no result, and so is no error even in strict mode.
void advise(const Error& advice);

}  // namespace ndc
