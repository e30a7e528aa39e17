#include "engine/parallel/ranks/shared_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "engine/base/leftovers.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/ranks/meeting.h"

namespace ndc {

struct SharedFile::Path {
  std::shared_ptr<const std::string> text;
  bool is_owner = is_first_rank();

  explicit Path(std::string path) : text(std::make_shared<const std::string>(std::move(path))) {
    note_leftover(text->c_str());
  }

  /// On some file systems, removing a file fails the reads of those who are still at it.
  ~Path() {
    if (!is_owner) {
      forget_leftover(text->c_str());
      return;
    }
    when_all_are_here([path = text] {
      unlink(path->c_str());
      forget_leftover(path->c_str());
    });
  }
  Path(const Path&) = delete;
  Path& operator=(const Path&) = delete;
};

SharedFile::SharedFile(const std::string& folder, std::string name) : name_(std::move(name)) {
  std::string path = std::filesystem::absolute(folder) / ".ndc-scratch-XXXXXX";
  on_first_rank([&] {
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor < 0) throw os_error("create", name_);
    path_ = std::make_shared<const Path>(path);
    writable_ = std::make_shared<File>(descriptor, name_, path);
  });
  path = from_first_rank("a scratch file", Message().put_text(path)).take_text();
  if (!path_) path_ = std::make_shared<const Path>(path);
}

FilePtr SharedFile::open_for_reading() const {
  on_first_rank([&] {
    if (Job::spans_machines) writable_->sync();
  });
  const std::string& path = *path_->text;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw os_error("open", name_).hint("every rank must see that folder");
  return {new File(descriptor, name_, path), [kept = path_](const File* file) { delete file; }};
}

}  // namespace ndc
