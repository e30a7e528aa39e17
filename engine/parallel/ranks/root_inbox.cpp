#include "engine/parallel/ranks/root_inbox.h"

#include <algorithm>

#include "engine/base/warnings.h"
#include "engine/parallel/ranks/collective.h"
#include "engine/parallel/ranks/failure.h"
#include "engine/parallel/ranks/job.h"

namespace ndc::parallel {
namespace {

std::vector<const std::function<void(Message&)>*> handlers;
Barrier* current_barrier = nullptr;

void show_warning(Message& message) {
  const Error warning = take_error(message);
  if (warning.span().script == nullptr) return advise(warning);
  warn(
      warning.span(), [&] { return Error(warning); },
      std::hash<std::string_view>()(warning.what()));
}

}  // namespace

RootInbox::RootInbox(std::function<void(Message&)> handle)
    : handle_(std::move(handle)),
      number_(std::find(handlers.begin(), handlers.end(), nullptr) - handlers.begin()) {
  handlers.resize(std::max(handlers.size(), number_ + 1));
  handlers[number_] = &handle_;
}

RootInbox::~RootInbox() { handlers[number_] = nullptr; }

void RootInbox::send(const Message& message) const {
  current_barrier->deliver(Message().put(number_).put_rest_of(message));
}

void run_with_inboxes(const std::string& facts, const std::function<void(Barrier&)>& work,
                      Barrier::Receiver receiver) {
  agree_on("how to divide the work", facts);
  const RootInbox warnings(show_warning);
  std::optional<WarningHandler> forwarding;
  if (!is_root_rank()) {
    forwarding.emplace(WarningHandler::current_mode(), [&](const Error& warning) {
      Message message;
      put_error(message, warning);
      warnings.send(message);
    });
  }
  receiver.take_delivery = [](Message& message) {
    (*handlers.at(message.take<std::size_t>()))(message);
    return std::nullopt;
  };
  run_until_barrier([&](Barrier& barrier) { work(*(current_barrier = &barrier)); },
                    std::move(receiver));
}

}  // namespace ndc::parallel
