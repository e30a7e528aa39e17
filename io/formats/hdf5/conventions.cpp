#include "io/formats/hdf5/conventions.h"

#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/encoding.h"
#include "io/formats/hdf5/attributes.h"
#include "io/formats/hdf5/categoricals.h"
#include "io/formats/hdf5/characters.h"
#include "io/formats/hdf5/dimensions.h"
#include "io/formats/hdf5/types.h"

namespace ndc::hdf5 {
namespace {

/// PyTables stores a bool as a bitfield of one byte, in an array or in a column.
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

}  // namespace

Metadata with_encoding_type(Metadata metadata, const std::string& type) {
  metadata = with_text_attribute(std::move(metadata), "encoding-type", type);
  return with_text_attribute(std::move(metadata), "encoding-version",
                             is_among(type, "anndata csr_matrix dict raw") ? "0.1.0" : "0.2.0");
}

Decoded apply_conventions(const DatasetPtr& dataset, const Member& stored) {
  const hid_t id = dataset->id();
  if (H5Aexists(id, "scale_factor") < 0) {
    warn(last_error("read the attributes of " + dataset->address)
             .hint("its numbers are read as they are stored, as with --raw"));
    return {stored};
  }
  if (is_bare_dimension(id)) {
    throw Error("{} is a netCDF dimension of shape {}, which has no values", dataset->address,
                dataset->shape);
  }
  const std::string matlab_class = text_attribute(id, "MATLAB_class");
  if (!matlab_class.empty()) return decode_matlab(*dataset, stored, matlab_class);
  if (is_among(text_attribute(id, "CLASS"), "ARRAY CARRAY EARRAY TABLE")) {
    const Member member = with_bitfields_as_bools(stored, element_of(*dataset->type));
    if (member != stored) return {member};
  }
  if (holds_strings_as_characters(*dataset)) return decode_characters(dataset);
  if (std::optional<Decoded> categorical = decode_early_categorical(*dataset, stored))
    return std::move(*categorical);
  const Member whole = with_all_records(*dataset, stored);
  if (kind_name(whole) == "int8" && text_attribute(id, "dtype") == "bool")
    return decode_xarray_bools(std::get<SourcePtr>(whole));
  return decode_netcdf(*dataset, whole);
}

}  // namespace ndc::hdf5
