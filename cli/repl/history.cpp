#include "cli/repl/history.h"

#include <histedit.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

#include "engine/base/machine.h"
#include "engine/base/warnings.h"
#include "io/address.h"
#include "io/store/paths.h"
#include "io/store/replacement.h"

namespace ndc::cli {
namespace {

std::string history_path() {
  const std::string state(environment_variable("XDG_STATE_HOME"));
  // The XDG specification says to ignore a relative path.
  const std::string folder =
      state.starts_with('/') ? state : io::with_home_expanded("~/.local/state");
  return folder.starts_with('/') ? folder + "/ndc/history" : "";
}

}  // namespace

EntryHistory::EntryHistory() : path_(history_path()), list_(loaded()) {}

EntryHistory::List EntryHistory::loaded() const {
  constexpr int most_entries = 2000;
  List list(history_init(), history_end);
  HistEvent event{};
  history(list.get(), &event, H_SETSIZE, most_entries);
  history(list.get(), &event, H_SETUNIQUE, 1);
  history(list.get(), &event, H_LOAD, path_.c_str());
  return list;
}

void EntryHistory::add(const std::string& entry) {
  HistEvent event{};
  history(list_.get(), &event, H_ENTER, entry.c_str());
  if (path_.empty()) return;
  try {
    io::make_folders(std::filesystem::path(path_).parent_path());
    io::Replacement replacement(path_);
    fchmod(replacement.draft()->descriptor(), S_IRUSR | S_IWUSR);
    const List all = loaded();
    history(all.get(), &event, H_ENTER, entry.c_str());
    if (history(all.get(), &event, H_SAVE, replacement.draft_path().c_str()) < 0)
      throw os_error("write", path_);
    replacement.commit();
  } catch (Error& error) {
    path_.clear();
    advise(error.about("the history is not kept"));
  }
}

}  // namespace ndc::cli
