#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/exception_class.h"
#include "engine/base/span.h"
#include "engine/base/text.h"

namespace ndc {

/// A failure that the user can fix. Thrown anywhere, rendered once in cli/.
class Error : public std::exception {
 public:
  enum class Cause : std::uint8_t {
    general,
    failed_assertion,
    unfinished_input,  ///< More lines could complete the program.
    dangling_link,
    cyclic_link,
    no_match,
    access_denied,
    wrong_dtype,   ///< An operation has no meaning for dates or text.
    spoiled_file,  ///< A library failed part of the way through changing it.
    needs_data,    ///< Only headers may be read, and they are not enough to go on.
  };

  /// A function or an included script that was running, and where that was asked for.
  struct Call {
    std::string name;
    Span place;
  };

  template <class... Args>
  explicit Error(std::string_view pattern, const Args&... arguments)
      : message_(formatted(pattern, arguments...)) {}

  /// Sets the place, unless a more exact one is already set.
  Error&& at(const Span& span);

  template <class... Args>
  Error&& hint(std::string_view pattern, const Args&... arguments) {
    hint_ = formatted(pattern, arguments...);
    return std::move(*this);
  }

  /// Replaces the hint with the candidate nearest to `given`, if one is near enough.
  Error&& suggest(std::string_view given, const std::vector<std::string>& candidates);

  /// Puts "`subject`: " before the message.
  Error&& about(std::string_view subject);

  /// Some causes also set the class.
  Error&& because(Cause cause);

  /// Sets the class that an `except` clause sees, which is otherwise ValueError.
  Error&& as(ExceptionClass type);

  /// For what Python would not have refused: a limit, or something that ndc lacks.
  Error&& uncatchable() { return as(ExceptionClass::none); }

  /// Keeps the object that a program has raised, for the clause that catches it.
  Error&& carrying(std::shared_ptr<const void> raised);

  void add_call(Call call) { calls_.push_back(std::move(call)); }

  const char* what() const noexcept override { return message_.c_str(); }
  const Span& span() const { return span_; }
  const std::string& hint_text() const { return hint_; }
  Cause cause() const { return cause_; }
  ExceptionClass exception_class() const { return class_; }
  const std::shared_ptr<const void>& carried() const { return carried_; }

  /// The innermost comes first.
  const std::vector<Call>& calls() const { return calls_; }

 private:
  std::string message_;
  std::string hint_;
  Span span_;
  std::vector<Call> calls_;
  std::shared_ptr<const void> carried_;
  Cause cause_ = Cause::general;
  ExceptionClass class_ = ExceptionClass::value_error;
};

/// "cannot `action` `name`: " and the description of errno.
Error os_error(std::string_view action, std::string_view name);

template <class... Args>
Error type_error(std::string_view pattern, const Args&... arguments) {
  return Error(pattern, arguments...).as(ExceptionClass::type_error);
}

template <class... Args>
Error index_error(std::string_view pattern, const Args&... arguments) {
  return Error(pattern, arguments...).as(ExceptionClass::index_error);
}

/// What to tell the user of any exception.
Error error_for(const std::exception& failure);

/// Runs `work`, and then `afterwards` whether or not it threw. Unlike a destructor, that may throw
/// too.
template <class Work, class Afterwards>
void run_then(const Work& work, const Afterwards& afterwards) {
  try {
    work();
  } catch (...) {
    afterwards();
    throw;
  }
  afterwards();
}

/// Runs `step` with `span` as the CurrentSpan, and points at it any Error that has no place yet.
template <class Step>
auto with_span(const Span& span, Step step) {
  const CurrentSpan current(span.script != nullptr ? span : CurrentSpan::get());
  try {
    return step();
  } catch (Error& error) {
    error.at(span);
    throw;
  }
}

}  // namespace ndc
