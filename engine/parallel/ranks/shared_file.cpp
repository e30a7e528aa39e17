#include "engine/parallel/ranks/shared_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "engine/base/temporary_files.h"
#include "engine/parallel/ranks/collective.h"
#include "engine/parallel/ranks/job.h"

namespace ndc::parallel {

struct SharedFile::Path {
  std::shared_ptr<const std::string> text;
  bool is_owner = is_root_rank();

  explicit Path(std::string path) : text(std::make_shared<const std::string>(std::move(path))) {
    register_temporary_file(text->c_str());
  }

  /// On some file systems, removing a file fails the reads of ranks that still have it open.
  ~Path() {
    if (!is_owner) {
      unregister_temporary_file(text->c_str());
      return;
    }
    after_next_barrier([path = text] {
      unlink(path->c_str());
      unregister_temporary_file(path->c_str());
    });
  }
  Path(const Path&) = delete;
  Path& operator=(const Path&) = delete;
};

SharedFile::SharedFile(const std::string& folder, std::string name) : name_(std::move(name)) {
  std::string path = std::filesystem::absolute(folder) / ".ndc-scratch-XXXXXX";
  run_once([&] {
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor < 0) throw os_error("create", name_);
    path_ = std::make_shared<const Path>(path);
    writable_ = std::make_shared<File>(descriptor, name_, path);
  });
  path = broadcast("a scratch file", Message().put_text(path)).take_text();
  if (!path_) path_ = std::make_shared<const Path>(path);
}

FilePtr SharedFile::open_for_reading() const {
  run_once([&] {
    if (Job::spans_machines) writable_->sync();
  });
  const std::string& path = *path_->text;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw os_error("open", name_).hint("every rank must see that folder");
  return {new File(descriptor, name_, path), [kept = path_](const File* file) { delete file; }};
}

}  // namespace ndc::parallel
