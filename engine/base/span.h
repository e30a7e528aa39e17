#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace ndc {

/// A program's text, and the name that diagnostics give it.
struct Script {
  std::string name;
  std::string text;
  /// Whether it was written for Python, as an `import` shows. Python's meaning then wins wherever
  /// ndc has another.
  bool is_python = false;
};

/// A range of bytes in a Script, which must outlive it. By default it points nowhere.
struct Span {
  const Script* script = nullptr;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  std::string_view text() const {
    return std::string_view(script->text).substr(begin, end - begin);
  }
  Span through(const Span& last) const { return {script, begin, last.end}; }
};

/// The part of the program that is being evaluated. Nodes keep it, so that what goes wrong when
/// they are computed has a place. While it points nowhere, new nodes are not overflow-checked.
class CurrentSpan {
 public:
  explicit CurrentSpan(const Span& span) : outer_(std::exchange(innermost(), span)) {}
  ~CurrentSpan() { innermost() = outer_; }
  CurrentSpan(const CurrentSpan&) = delete;
  CurrentSpan& operator=(const CurrentSpan&) = delete;

  static Span get() { return innermost(); }

 private:
  static Span& innermost() {
    thread_local Span span;
    return span;
  }

  Span outer_;
};

/// Whether the part of the program that is being evaluated was written for Python.
inline bool in_python() {
  const Script* const script = CurrentSpan::get().script;
  return script != nullptr && script->is_python;
}

}  // namespace ndc
