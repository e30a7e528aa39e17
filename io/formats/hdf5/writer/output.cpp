#include "io/formats/hdf5/writer/output.h"

namespace ndc::io::hdf5 {
namespace {

Index size_in_use(const Output& output) {
  hsize_t size = 0;
  check(H5Fget_filesize(output.id(), &size), output.action());
  return static_cast<Index>(size);
}

}  // namespace

void Output::reserve(Index bytes) const {
  constexpr Index for_records = 32 * kibibyte;
  opened->reserve(*file, size_in_use(*this), bytes + for_records);
}

void Output::flush() const {
  check(H5Fflush(id(), H5F_SCOPE_LOCAL), action());
  const Index size = size_in_use(*this);
  opened->forget_reserved();
  if (file->size() > size) file->truncate(size);
}

}  // namespace ndc::io::hdf5
