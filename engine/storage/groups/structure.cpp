#include "engine/storage/groups/structure.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/base/error.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/runs.h"
#include "engine/types/time.h"

namespace ndc {
namespace {

bool have_same_times(const Source& first, Index first_start, const Source& second,
                     Index second_start, Index count) {
  const std::array dtypes{first.type().dtype, second.type().dtype};
  if (!count_alike(dtypes[0].calendar(), dtypes[1].calendar())) return false;
  const auto times_of = [&](const Source& source, Index start) {
    std::vector<std::int64_t> steps(count);
    read_run(source, start, count, reinterpret_cast<std::byte*>(steps.data()));
    return steps;
  };
  const StepConverter forth(dtypes[0], dtypes[1]);
  const StepConverter back(dtypes[1], dtypes[0]);
  return std::ranges::equal(times_of(first, first_start), times_of(second, second_start),
                            [&](std::int64_t one, std::int64_t other) {
                              return forth(one) == other && back(other) == one;
                            });
}

}  // namespace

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

bool have_same_elements(const Member& first, const Member& second, bool ignores_shape) {
  if (kind_name(first) != kind_name(second) ||
      (!ignores_shape && shape_of(first) != shape_of(second)))
    return false;
  if (const auto* group = std::get_if<GroupPtr>(&first)) {
    const Strings names = (*group)->names();
    // Links may form cycles, so this does not look into groups below.
    return names == std::get<GroupPtr>(second)->names() &&
           std::ranges::all_of(names, [&](const std::string& name) {
             const Member inner = member_at(first, name);
             return !plain_group_in(inner) && have_same_elements(inner, member_at(second, name));
           });
  }
  const SourcePtr numbers = numbers_in(first);
  if (!numbers) return have_same_labels(first, 0, second, 0, element_count(shape_of(first)));
  const Index size = itemsize(numbers->type().dtype);
  bool are_same = true;
  for_each_run(numbers->type().size(), 2 * size, [&](Index start, Index count) {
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

bool have_same_labels(const Member& first, Index first_start, const Member& second,
                      Index second_start, Index count) {
  const bool are_text = text_in(first) && text_in(second);
  if (!are_text && !(numbers_in(first) && numbers_in(second))) return false;
  const Source& one = *std::get<SourcePtr>(first);
  const Source& other = *std::get<SourcePtr>(second);
  for (Index done = 0; done < count; done += text_batch) {
    const Index some = std::min(text_batch, count - done);
    if (are_text) {
      if (read_strings(one, first_start + done, some) !=
          read_strings(other, second_start + done, some))
        return false;
      continue;
    }
    if (is_time(one.type().dtype) && one.type().dtype.id() == other.type().dtype.id()) {
      if (!have_same_times(one, first_start + done, other, second_start + done, some)) return false;
      continue;
    }
    if (!is_ordinary_real(one.type().dtype) || !is_ordinary_real(other.type().dtype))
      return first_start == second_start && have_same_elements(first, second);
    const bool is_narrow = is_inexact(one.type().dtype) && is_inexact(other.type().dtype) &&
                           one.type().dtype != other.type().dtype;
    const auto are_equal = [is_narrow](long double left, long double right) {
      return left == right || (std::isnan(left) && std::isnan(right)) ||
             (is_narrow && static_cast<float>(left) == static_cast<float>(right));
    };
    if (!std::ranges::equal(read_exactly(one, first_start + done, some),
                            read_exactly(other, second_start + done, some), are_equal))
      return false;
  }
  return true;
}

bool are_same_coordinates(const Member& one, const Member& other) {
  const Member first = comparable_with(one, other);
  const Member second = comparable_with(other, one);
  const std::array metadata{metadata_of(first), metadata_of(second)};
  if (shape_of(first) != shape_of(second)) return false;
  const std::string& object = metadata[0].link.object;
  return !units_differ(metadata[0], metadata[1]) && !calendars_differ(metadata[0], metadata[1]) &&
         ((!object.empty() && object == metadata[1].link.object) ||
          have_same_labels(first, 0, second, 0, element_count(shape_of(first))));
}

}  // namespace ndc
