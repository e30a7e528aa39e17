#include "engine/parallel/ranks/failure.h"

#include <algorithm>

#include "engine/parallel/ranks/job.h"

namespace ndc::parallel {
namespace {

std::vector<const Script*> scripts;

void put_span(Message& message, const Span& span) {
  const Index number = std::find(scripts.begin(), scripts.end(), span.script) - scripts.begin();
  message.put(number < std::ssize(scripts) ? number : Index{-1}).put(span.begin).put(span.end);
}

Span take_span(Message& message) {
  const auto number = message.take<Index>();
  return {number >= 0 && number < std::ssize(scripts) ? scripts[number] : nullptr,
          message.take<std::uint32_t>(), message.take<std::uint32_t>()};
}

}  // namespace

void register_script(const Script& script) {
  if (is_collective()) scripts.push_back(&script);
}

void put_error(Message& message, const Error& error) {
  message.put_text(error.what()).put_text(error.hint_text()).put(error.cause());
  message.put(error.exception_class());
  put_span(message, error.span());
  message.put(error.calls().size());
  for (const Error::Call& call : error.calls()) put_span(message.put_text(call.name), call.place);
}

Error take_error(Message& message) {
  Error error("{}", message.take_text());
  error.hint("{}", message.take_text());
  error.because(message.take<Error::Cause>());
  error.as(message.take<ExceptionClass>());
  error.at(take_span(message));
  for (auto left = message.take<std::size_t>(); left > 0; --left)
    error.add_call({message.take_text(), take_span(message)});
  return error;
}

}  // namespace ndc::parallel
