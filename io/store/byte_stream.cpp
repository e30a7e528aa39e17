#include "io/store/byte_stream.h"

namespace ndc::io {

EmitBytes writing_to(const FilePtr& file, Index offset) {
  return [file, offset](std::string_view bytes) mutable {
    file->write_at(offset, std::as_bytes(std::span(bytes)));
    offset += std::ssize(bytes);
  };
}

FilePtr spool(const std::string& name, const std::function<void(const EmitBytes&)>& produce) {
  const FilePtr spill = File::create_spill();
  produce(writing_to(spill, 0));
  return File::duplicate(spill->descriptor(), name);
}

}  // namespace ndc::io
