#pragma once

#include <functional>

#include "engine/base/message.h"

namespace ndc::parallel {

/// Lets tasks on any rank send messages to the root rank, which has handled them all by the time
/// the tasks end. Construction is collective.
class RootInbox {
 public:
  explicit RootInbox(std::function<void(Message&)> handle);
  ~RootInbox();
  RootInbox(const RootInbox&) = delete;
  RootInbox& operator=(const RootInbox&) = delete;

  void send(const Message& message) const;

 private:
  std::function<void(Message&)> handle_;
  std::size_t number_;
};

}  // namespace ndc::parallel
