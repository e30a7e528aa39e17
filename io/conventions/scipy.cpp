#include "io/conventions/scipy.h"

#include <algorithm>

#include "engine/storage/groups/attributes.h"
#include "engine/storage/stored_array.h"
#include "io/conventions/sparse_members.h"

namespace ndc::io {
namespace {

using Scheme = SparseParts::Scheme;

SparseParts parts_in(const Group& archive, const std::string& format, const std::string& address) {
  const auto part = [&](const std::string& name) { return sparse_part(archive, name, address); };
  if (format == "dia") return {Scheme::diagonals, part("data"), {part("offsets")}};
  if (format != "coo")
    return {format == "csc" ? Scheme::columns : Scheme::rows,
            part("data"),
            {part("indices")},
            part("indptr")};
  return {
      Scheme::coordinates, part("data"),
      archive.find("coords") ? std::vector{part("coords")} : std::vector{part("row"), part("col")}};
}

/// One array with a row for each of these.
SourcePtr as_rows(const std::vector<SourcePtr>& rows) {
  const ArrayType type{rows[0]->type().dtype, {std::ssize(rows), rows[0]->type().size()}};
  return function_source(type, Layout::dense(type, {0, 1}), rows[0]->cost(), "coordinates",
                         [rows, type](const Region& region, std::byte* out) {
                           for (Index row = 0; row < region[0].count; ++row)
                             rows[region[0].start + row * region[0].step]->read(
                                 {region[1]}, out + row * region[1].count * itemsize(type.dtype));
                         });
}

}  // namespace

bool is_scipy_sparse(const Group& archive) {
  const Strings names = archive.names();
  const auto is_part = [](const std::string& name) {
    return is_among(name, "format shape data indices indptr offsets row col coords _is_array");
  };
  if (std::count(names.begin(), names.end(), "format") == 0 ||
      !std::all_of(names.begin(), names.end(), is_part))
    return false;
  const std::string format = lone_string(archive.find("format"));
  return format == "csr" || format == "csc" || format == "coo" || format == "bsr" ||
         format == "dia";
}

Member with_sparse_assembled(const GroupPtr& archive) {
  if (!is_scipy_sparse(*archive)) return archive;
  const std::string address = archive->address().substr(0, archive->address().size() - 1);
  const std::string format = lone_string(archive->find("format"));
  SparseParts parts = parts_in(*archive, format, address);
  return sparse_source({parts.values->type().dtype, read_lengths(archive->find("shape"), address)},
                       address, [parts] { return parts; },
                       {.filters = parts.values->metadata().filters,
                        .stored_as = stored_as_sparse(format, parts.values->type().size())});
}

std::vector<Item> scipy_members(const Item& sparse) {
  const Shape shape = sparse.shape();
  SparseParts parts = sparse.structure->sparse_parts(Scheme::coordinates);
  // CSR is what most code expects, but it has a pointer for each row.
  if (shape.size() == 2 && shape[0] / 16 <= parts.values->type().size() + 65536)
    parts = sparse.structure->sparse_parts(Scheme::rows);

  std::vector<Item> items;
  if (parts.scheme == Scheme::rows) {
    items = {item_copying(parts.indices[0], "indices"), item_copying(parts.pointers, "indptr")};
  } else if (shape.size() == 2) {
    items = {item_copying(parts.indices[0], "row"), item_copying(parts.indices[1], "col")};
  } else {
    items = {item_copying(as_rows(parts.indices), "coords")};
  }
  const auto truth = StoredArray::in_memory({DType::boolean, {}});
  *truth->data() = std::byte{1};
  items.push_back(item_copying(
      text_in_memory("format", {}, {parts.scheme == Scheme::rows ? "csr" : "coo"}), "format"));
  items.push_back(item_copying(lengths_source(shape), "shape"));
  items.push_back(item_copying(parts.values, "data"));
  items.push_back(item_copying(truth, "_is_array"));
  return items;
}

}  // namespace ndc::io
