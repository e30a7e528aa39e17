#include "engine/parallel/ranks/shared_sink.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>

#include "engine/parallel/ranks/job.h"

namespace ndc::parallel {
namespace {

/// Some file systems write back whole pages from one machine's cache, over what others have put
/// there.
bool takes_many_writers(const File& file) {
  // The kernel's headers name these three only from Linux 5.17 on.
  constexpr std::uint32_t cifs = 0xFF534D42;
  constexpr std::uint32_t smb2 = 0xFE534D42;
  constexpr std::uint32_t fuse = 0x65735546;
  constexpr std::array<std::uint32_t, 5> incoherent{NFS_SUPER_MAGIC, V9FS_MAGIC, cifs, smb2, fuse};
  if (file.path().empty()) return false;
  struct statfs system {};
  return !Job::spans_machines ||
         (fstatfs(file.descriptor(), &system) == 0 &&
          std::ranges::count(incoherent, static_cast<std::uint32_t>(system.f_type)) == 0);
}

Message description_of(const Sink& sink) {
  Message message;
  message.put(sink.is_sequential()).put_list(sink.chunk());
  const FileExtent* const plain = sink.file_extent();
  if (plain == nullptr || !takes_many_writers(*plain->file)) return message.put(false);
  const FileExtent& extent = *plain;
  message.put(true).put_text(extent.file->path()).put_text(extent.file->name());
  return message.put(extent.offset).put_list(extent.type.shape);
}

}  // namespace

SharedSink::SharedSink(Sink* real, DType dtype)
    : real_(real), dtype_(dtype), inbox_([this](Message& message) {
        const Region region = message.take_list<Interval>();
        real_->write(region, message.take_bytes().data());
      }) {
  Message description =
      broadcast("where a result goes", real != nullptr ? description_of(*real) : Message());
  is_sequential_ = description.take<bool>();
  chunk_ = description.take_list<Index>();
  if (real != nullptr || !description.take<bool>()) return;
  const std::string path = description.take_text();
  const std::string name = description.take_text();
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) throw os_error("write", name).hint("every rank must see that folder");
  own_regions_.emplace(FileExtent{std::make_shared<File>(descriptor, name),
                                  description.take<Index>(),
                                  {dtype, description.take_list<Index>()},
                                  name},
                       false);
}

void SharedSink::write(const Region& region, const std::byte* data) {
  if (real_ != nullptr) return real_->write(region, data);
  has_written_ = true;
  if (own_regions_) return own_regions_->write(region, data);
  const std::size_t size = element_count(shape_of(region)) * itemsize(dtype_);
  inbox_.send(Message().put_list(region).put_bytes({data, size}));
}

void SharedSink::finish() const {
  // Otherwise this machine could fail to write its part after the whole was declared complete.
  if (Job::spans_machines && own_regions_ && has_written_)
    own_regions_->file_extent()->file->sync();
}

}  // namespace ndc::parallel
