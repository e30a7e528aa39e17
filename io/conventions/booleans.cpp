#include "io/conventions/booleans.h"

#include "engine/storage/file_dtype.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/runs.h"

namespace ndc::io {

SourcePtr as_logical(const SourcePtr& bytes) {
  return function_source({DType::boolean, bytes->type().shape}, bytes->layout(), bytes->cost(),
                         bytes->describe(), [bytes](const Region& region, std::byte* out) {
                           bytes->read(region, out);
                           FileDType{DType::boolean}.decode(out, element_count(shape_of(region)));
                         });
}

Member with_bitfields_as_bools(const Member& member, const Element& element) {
  if (element.is_bitfield && element.size == 1) return as_logical(std::get<SourcePtr>(member));
  const GroupPtr table = table_in(member);
  if (!table) return member;
  Listing listing = listing_of(table);
  for (std::size_t column = 0; column < element.fields.size(); ++column) {
    Opener& open = listing.members.at(column).second;
    open = [open, field = element.fields[column]] {
      return with_bitfields_as_bools(open(), field);
    };
  }
  return listed_group(std::move(listing));
}

Decoded decode_xarray_bools(const SourcePtr& bytes) {
  return {as_logical(bytes), [](Metadata& metadata) {
            set_element_encoding(metadata,
                                 {.dtype = DType::int8, .attributes = {"dtype", "_FillValue"}});
            metadata.stored_as = "int8";
          }};
}

}  // namespace ndc::io
