#include "io/formats/hdf5/conventions.h"

#include <algorithm>
#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "io/conventions/booleans.h"
#include "io/conventions/categoricals.h"
#include "io/conventions/characters.h"
#include "io/conventions/matlab.h"
#include "io/conventions/variables.h"
#include "io/formats/hdf5/attributes.h"
#include "io/formats/hdf5/dimensions.h"
#include "io/formats/hdf5/stored_encoding.h"
#include "io/formats/hdf5/types.h"

namespace ndc::io::hdf5 {
namespace {

bool is_character_array(const Dataset& dataset) {
  const Element element = element_of(*dataset.type);
  return element.kind == Element::Kind::bytes && element.total_size() == 1 &&
         !dataset.shape.empty();
}

/// The array that the attribute `categories` refers to, if it is such a reference.
std::optional<Member> referenced_categories(const Dataset& dataset) {
  if (H5Aexists(dataset.id(), "categories") <= 0) return std::nullopt;
  const std::string action = "read " + dataset.address;
  const Handle attribute(H5Aopen(dataset.id(), "categories", H5P_DEFAULT), action);
  hobj_ref_t place = 0;
  if (H5Tequal(Handle(H5Aget_type(attribute), action), H5T_STD_REF_OBJ) <= 0 ||
      H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute), action)) != 1 ||
      H5Aread(attribute, H5T_STD_REF_OBJ, &place) < 0)
    return std::nullopt;
  const DatasetPtr found =
      dataset_at(dataset.object->owner(), place, "the categories of " + dataset.address);
  if (!found) return std::nullopt;
  return open_dataset(found, {.raw = true});
}

Decoded decode_character_dataset(const DatasetPtr& dataset, const AttributeReader& attributes) {
  const Member bytes = with_all_records(*dataset, open_as_numbers(dataset, DType::uint8));
  return decode_characters(attributes, std::get<SourcePtr>(bytes), [dataset] {
    return dimension_names_in(dimensions_of(dataset, dataset->shape));
  });
}

TimeContext time_context_of(const DatasetPtr& dataset) {
  TimeContext context{{}, [dataset] {
                        const Lock lock;
                        return open_dataset(dataset, {.decodes_times = false});
                      }};
  const bool may_be_bounds = dataset->shape.size() == 2 && dataset->shape[1] == 2;
  if (const DatasetPtr scale = may_be_bounds ? scales_of(*dataset)[0] : nullptr) {
    context.coordinate = {scale->address, [scale](const std::string& name) {
                            return read_attribute(scale->id(), name, scale->address);
                          }};
  }
  return context;
}

}  // namespace

bool holds_strings_as_characters(const Dataset& dataset) {
  if (!is_character_array(dataset) || !is_netcdf_variable(dataset)) return false;
  if (is_scale(dataset.id())) return dataset.shape.size() > 1;
  const DatasetPtr last = scales_of(dataset).back();
  if (!last) return true;
  return is_bare_dimension(last->id()) &&
         std::ranges::all_of(uses_of(last->id()), [&](const ScaleUse& use) {
           const DatasetPtr user =
               dataset_at(dataset.object->owner(), use.dataset, dataset.address);
           return !user || (is_character_array(*user) && use.axis + 1 == user->shape.size());
         });
}

Decoded apply_conventions(const DatasetPtr& dataset, const Member& stored, bool decodes_times) {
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
  const AttributeReader attributes = attribute_reader(id, dataset->address);
  if (std::optional<Decoded> matlab = decode_matlab(attributes, stored)) return std::move(*matlab);
  if (is_among(attributes.text("CLASS"), "ARRAY CARRAY EARRAY TABLE")) {
    const Member member = with_bitfields_as_bools(stored, element_of(*dataset->type));
    if (member != stored) return {member};
  }
  if (holds_strings_as_characters(*dataset)) return decode_character_dataset(dataset, attributes);
  if (const std::optional<Member> categories = referenced_categories(*dataset))
    return decode_early_categorical(stored, *categories, dataset->address);
  return decode_variable(attributes, with_all_records(*dataset, stored), prefill_of(*dataset),
                         decodes_times ? std::optional(time_context_of(dataset)) : std::nullopt);
}

}  // namespace ndc::io::hdf5
