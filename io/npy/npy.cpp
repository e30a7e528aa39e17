#include "io/npy/npy.h"

#include <utility>

#include "engine/core/file_array.h"
#include "io/npy/header.h"
#include "io/replacement.h"

namespace ndc {
namespace {

class NpyEdit final : public Edit {
 public:
  explicit NpyEdit(const std::string& path) : replacement_(path) {}

  SourcePtr save(const std::string& /*member*/, const ArrayType& type, const Fill& fill) override {
    const FilePtr& draft = replacement_.draft();
    const std::string header = npy_header(type);
    const FileExtent extent{draft, std::ssize(header), type, draft->name()};
    FileSink sink(extent);
    draft->write_at(0, std::as_bytes(std::span(header)));
    fill(sink);
    return std::make_shared<FileSource>(extent);
  }

  void commit() override { replacement_.commit(); }

 private:
  Replacement replacement_;
};

}  // namespace

bool is_npy(const File& file) { return file.has_at(0, npy_signature); }

Member open_npy(const FilePtr& file, const ReadOptions& /*options*/) {
  FileExtent extent = read_npy_header(*file);
  extent.file = file;
  return std::make_shared<FileSource>(std::move(extent));
}

std::unique_ptr<Edit> edit_npy(const std::string& path) { return std::make_unique<NpyEdit>(path); }

}  // namespace ndc
