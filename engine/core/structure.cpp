#include "engine/core/structure.h"

#include <algorithm>
#include <cstring>

#include "engine/core/error.h"
#include "engine/core/runs.h"

namespace ndc {

StructurePtr named_structure(std::vector<Dimension> dimensions) {
  const auto has_name = [](const Dimension& dimension) { return !dimension.name.empty(); };
  if (std::none_of(dimensions.begin(), dimensions.end(), has_name)) return nullptr;
  return std::make_shared<Structure>(Structure{std::move(dimensions)});
}

StructurePtr structure_with_names(const Strings& names) {
  std::vector<Dimension> dimensions;
  for (const std::string& name : names) dimensions.push_back({name});
  return named_structure(std::move(dimensions));
}

Strings dimension_names_in(const StructurePtr& structure) {
  Strings names;
  if (!structure) return names;
  for (const Dimension& dimension : structure->dimensions) names.push_back(dimension.name);
  return names;
}

bool is_sparse(const StructurePtr& structure) { return structure && structure->sparse_parts; }

SourcePtr with_structure(const SourcePtr& source, std::function<StructurePtr()> structure) {
  struct StructuredSource final : ForwardingSource {
    using ForwardingSource::ForwardingSource;
    std::function<StructurePtr()> reader;

    StructurePtr structure() const override { return reader(); }
  };
  auto structured = std::make_shared<StructuredSource>(source);
  structured->reader = std::move(structure);
  return structured;
}

SourcePtr sparse_source(const ArrayType& type, const std::string& address,
                        std::function<SparseParts()> open_parts, Metadata metadata) {
  try {
    validate_sparse_shape(type.shape);
  } catch (Error& error) {
    throw error.about(address);
  }
  const auto refuse = [address](const Region& /*region*/, std::byte* /*out*/) {
    throw Error("{} is sparse, and this needs a plain array", address);
  };
  auto structure = std::make_shared<Structure>();
  structure->sparse_parts = [open = std::move(open_parts)](SparseParts::Scheme /*wanted*/) {
    return open();
  };
  const Member described = with_metadata(
      function_source(type, Layout::dense(type, c_order(type.ndim())), {}, address, refuse),
      [metadata = std::move(metadata)] { return metadata; });
  return with_structure(std::get<SourcePtr>(described), [structure] { return structure; });
}

void validate_sparse_shape(const Shape& shape) { ArrayType{DType::boolean, shape}.validate(); }

std::string units_in(const Metadata& metadata) {
  return metadata.attributes ? lone_string(metadata.attributes->find("units")) : "";
}

bool units_differ(const Metadata& first, const Metadata& second) {
  const std::array units{units_in(first), units_in(second)};
  return !units[0].empty() && !units[1].empty() && units[0] != units[1];
}

std::string lone_string(const std::optional<Member>& member) {
  const auto* text = member ? std::get_if<TextPtr>(&*member) : nullptr;
  return text != nullptr && (*text)->size() == 1 ? (*text)->read(0, 1)[0] : "";
}

bool are_same_coordinates(const Member& first, const Member& second) {
  if (units_differ(metadata_of(first), metadata_of(second))) return false;
  if (kind_name(first) != kind_name(second) || shape_of(first) != shape_of(second)) return false;
  bool are_same = true;
  if (const auto* text = std::get_if<TextPtr>(&first)) {
    (*text)->for_each_batch([&](Index start, const Strings& strings) {
      are_same = are_same && strings == std::get<TextPtr>(second)->read(start, std::ssize(strings));
    });
    return are_same;
  }
  const ArrayType& type = std::get<SourcePtr>(first)->type();
  const Index size = itemsize(type.dtype);
  for_each_run(type.size(), 2 * size, [&](Index start, Index count) {
    ScratchFrame frame;
    const auto run_of = [&](const Member& member) {
      std::byte* const run = frame.take(count * size);
      read_run(*std::get<SourcePtr>(member), start, count, run);
      return run;
    };
    are_same = are_same && std::memcmp(run_of(first), run_of(second), count * size) == 0;
  });
  return are_same;
}

}  // namespace ndc
