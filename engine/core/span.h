#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ndc {

/// A program's text, and the name that diagnostics give it.
struct Script {
  std::string name;
  std::string text;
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

}  // namespace ndc
