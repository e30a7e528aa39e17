#pragma once

#include <memory>
#include <string>

struct history;

namespace ndc::cli {

/// The entries of this and earlier sessions, in the XDG state folder.
class EntryHistory {
 public:
  EntryHistory();

  /// Also saves it at once, after what other sessions have saved meanwhile. If it cannot, it says
  /// so once.
  void add(const std::string& entry);

  /// For libedit.
  struct history* list() const {
    return list_.get();
  }

 private:
  using List = std::unique_ptr<struct history, void (*)(struct history*)>;

  List loaded() const;

  std::string path_;  ///< Empty if there is nowhere to keep it.
  List list_;
};

}  // namespace ndc::cli
