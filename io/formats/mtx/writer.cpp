#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "engine/types/element_types.h"
#include "io/formats/mtx/mtx.h"
#include "io/store/replacement.h"

namespace ndc::io {
namespace {

std::string_view field_of(DType dtype) {
  if (is_inexact(dtype)) return is_complex(dtype) ? "complex" : "real";
  return dtype == DType::uint64 ? "unsigned-integer" : "integer";
}

std::string element_text(DType dtype, const std::byte* element, const ElementFormat& format) {
  if (dtype == DType::boolean) return *element != std::byte{0} ? "1" : "0";
  if (!is_complex(dtype)) return format(dtype, element);
  const DType part = real_part_of(dtype);
  return format(part, element) + " " + format(part, element + itemsize(part));
}

/// A line for each value, after its row and column if there are `indices`.
void write_entries(const Source& values, const std::vector<SourcePtr>& indices,
                   const ElementFormat& format, const EmitBytes& emit) {
  constexpr Index bytes_per_line = 100;
  for_each_run(values.type().size(), bytes_per_line, [&](Index first, Index count) {
    ScratchFrame frame;
    const auto run_of = [&](const Source& source) {
      std::byte* const run = frame.take(count * itemsize(source.type().dtype));
      read_run(source, first, count, run);
      return run;
    };
    std::vector<const std::byte*> positions;
    positions.reserve(indices.size());
    for (const SourcePtr& along_axis : indices) positions.push_back(run_of(*along_axis));
    const std::byte* const elements = run_of(values);
    std::string text;
    for (Index entry = 0; entry < count; ++entry) {
      for (const std::byte* run : positions) {
        text += visit_type(Types<std::int32_t, Index>{}, indices[0]->type().dtype, [&]<class T>() {
          return std::to_string(Index{reinterpret_cast<const T*>(run)[entry]} + 1);
        });
        text += ' ';
      }
      text += element_text(values.type().dtype, elements + entry * itemsize(values.type().dtype),
                           format) +
              '\n';
    }
    emit(text);
  });
}

}  // namespace

void write_mtx(const Replacement& replacement, const Item& item, const StoreOptions& options) {
  const std::string& name = replacement.draft()->name();
  if (options.append)
    throw Error("a Matrix Market file cannot be appended to")
        .hint("save the concatenation instead");
  if (!item.numbers) throw Error("cannot save {}: Matrix Market holds only numbers", name);
  const ArrayType& type = item.numbers->type;
  if (type.ndim() != 2)
    throw Error("cannot save {}: Matrix Market holds only matrices, and this has shape {}", name,
                type.shape)
        .hint("reshape it, or use .npz");
  const EmitBytes emit = writing_to(replacement.draft(), 0);
  emit(formatted("{} matrix {} {} general\n{} {}", mtx_banner,
                 is_sparse(item.structure) ? "coordinate" : "array", field_of(type.dtype),
                 type.shape[0], type.shape[1]));
  if (is_sparse(item.structure)) {
    const SparseParts parts = item.structure->sparse_parts(SparseParts::Scheme::coordinates);
    emit(formatted(" {}\n", parts.values->type().size()));
    return write_entries(*parts.values, parts.indices, options.element_format, emit);
  }
  emit("\n");
  const auto matrix = std::make_shared<StoredArray>(type);
  matrix->allocate();
  item.numbers->fill(*matrix);
  write_entries(*with_axes(matrix, {1, 0}), {}, options.element_format, emit);
}

}  // namespace ndc::io
