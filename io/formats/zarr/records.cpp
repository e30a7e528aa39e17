#include "io/formats/zarr/records.h"

#include "io/codecs/records.h"
#include "io/formats/zarr/array_spec.h"

namespace ndc::io::zarr {
namespace {

Json field_type_for(const Element& part, int version) {
  const bool is_bytes = part.kind == Element::Kind::bytes;
  if (part.kind == Element::Kind::number)
    return version == 2 ? Json(dtype_in_version_2(part.dtype)) : data_type_for(part.dtype);
  if (version == 2)
    return is_bytes ? formatted("|S{}", part.size) : formatted("<U{}", part.size / 4);
  return {{"name", is_bytes ? "null_terminated_bytes" : "fixed_length_utf32"},
          {"configuration", {{"length_bytes", part.size}}}};
}

}  // namespace

Element record_for(const Member& table, const std::string& address) {
  Element record = packed_element(table, Element::Kind::utf32);
  const auto is_simple = [](const Element& part) {
    return part.shape.empty() && part.kind != Element::Kind::record && !is_ml_float(part.dtype);
  };
  if (shape_of(table).size() != 1 || !std::ranges::all_of(record.fields, is_simple))
    throw Error(
        "cannot save {}: in Zarr, a table has one axis, and a string or one of NumPy's numbers in "
        "each cell",
        address)
        .hint("save dict(t), for an array from each column");
  return record;
}

void describe_record(const Element& record, Node& node) {
  Json fields = Json::array();
  Json fill = Json::object();
  for (const Element& part : record.fields) {
    const Json type = field_type_for(part, node.version);
    fields.push_back(node.version == 2 ? Json::array({part.name, type})
                                       : Json{{"name", part.name}, {"data_type", type}});
    fill[part.name] =
        fill_as_json(part.kind == Element::Kind::number ? part.dtype : DType::text, "");
  }
  if (node.version == 2) {
    node.document.update({{"dtype", fields}, {"fill_value", nullptr}});
  } else {
    const Json type{{"name", "struct"}, {"configuration", {{"fields", fields}}}};
    node.document.update({{"data_type", type}, {"fill_value", fill}});
  }
}

void for_each_record_chunk(const Member& table, const Element& record, Index rows,
                           const std::function<void(Index, const std::string&)>& visit) {
  const auto whole = static_cast<std::size_t>(rows * record.size);
  std::string chunk;
  Index first = 0;
  const auto finish_chunk = [&] {
    chunk.resize(whole);
    visit(std::exchange(first, first + rows), chunk);
    chunk.clear();
  };
  pack_rows(table, record, [&](const PackedRows& packed) {
    std::string_view rest(reinterpret_cast<const char*>(packed.records),
                          packed.count * record.size);
    while (!rest.empty()) {
      const std::string_view taken = rest.substr(0, whole - chunk.size());
      chunk += taken;
      rest.remove_prefix(taken.size());
      if (chunk.size() == whole) finish_chunk();
    }
  });
  if (!chunk.empty()) finish_chunk();
}

}  // namespace ndc::io::zarr
