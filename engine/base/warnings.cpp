#include "engine/base/warnings.h"

namespace ndc {
namespace {

WarningHandler* handler = nullptr;

}  // namespace

WarningHandler::WarningHandler(WarningMode mode, std::function<void(const Error&)> show)
    : mode_(mode), show_(std::move(show)), outer_(std::exchange(handler, this)) {}

WarningHandler::~WarningHandler() { handler = outer_; }

WarningMode WarningHandler::current_mode() {
  return handler != nullptr ? handler->mode_ : WarningMode::hide;
}

void WarningHandler::forget() {
  described_.clear();
  shown_.clear();
}

bool warns_at(const Span& span) {
  return span.script != nullptr && handler != nullptr && handler->mode_ != WarningMode::hide;
}

void warn(const Span& span, const std::function<Error()>& describe, std::size_t kind) {
  if (!warns_at(span)) return;
  if (handler->mode_ == WarningMode::strict) throw describe().at(span).uncatchable();
  const std::lock_guard lock(handler->mutex_);
  const WarningHandler::Place place{span.script, span.begin, span.end};
  if (!handler->described_.emplace(place, describe.target_type(), kind).second) return;
  const Error warning = describe().at(span);
  if (handler->shown_.emplace(place, warning.what()).second) handler->show_(warning);
}

void warn(const Error& warning) {
  if (handler != nullptr && handler->mode_ == WarningMode::strict)
    throw Error(warning).uncatchable();
  advise(warning);
}

void advise(const Error& advice) {
  if (handler == nullptr || handler->mode_ == WarningMode::hide) return;
  const std::lock_guard lock(handler->mutex_);
  if (handler->shown_.emplace(WarningHandler::Place(), advice.what()).second)
    handler->show_(advice);
}

}  // namespace ndc
