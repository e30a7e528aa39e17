#include "io/formats/zarr/array_spec.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include "engine/storage/runs.h"
#include "engine/types/time.h"
#include "io/codecs/recode.h"
#include "io/formats/npy/dictionary.h"
#include "io/formats/zarr/codecs.h"

namespace ndc::io::zarr {
namespace {

using Kind = Element::Kind;

Shape lengths_in(const Json& list, std::string_view what) {
  const auto is_length = [](const Json& length) {
    return length.is_number_integer() && length.get<Index>() >= 0;
  };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_length))
    throw Error("its {} is not a list of lengths", what);
  checked_ndim(std::ssize(list));
  return list.get<Shape>();
}

Element record_of(const Json& fields, const std::function<Element(const Json&)>& element_of) {
  Element record{.kind = Kind::record};
  for (const Json& entry : fields) {
    Element part = element_of(entry.is_object() ? entry.at("data_type") : entry.at(1));
    part.name = (entry.is_object() ? entry.at("name") : entry.at(0)).get<std::string>();
    if (entry.is_array() && entry.size() > 2) part.shape = lengths_in(entry[2], "field's shape");
    part.offset = record.size;
    if (part.kind == Kind::text_pointer ||
        __builtin_add_overflow(record.size, part.total_size(), &record.size))
      throw Error("its records have no fixed size");
    if (!part.name.empty()) record.fields.push_back(std::move(part));
  }
  return record;
}

Element element_in_version_2(const Json& dtype) {
  if (dtype.is_array()) return record_of(dtype, element_in_version_2);
  return dtype == "|O" ? Element{.kind = Kind::text_pointer, .size = 1}
                       : npy_element(dtype.get<std::string>());
}

Element element_in_version_3(const Json& type, bool big_endian) {
  const auto [name, settings] = named_settings(type);
  const std::string order = big_endian ? ">" : "<";
  if (is_among(name, "string bytes variable_length_bytes"))
    return {.kind = Kind::text_pointer, .size = 1};
  if (name == "fixed_length_utf32")
    return npy_element(formatted("{}U{}", order, settings.at("length_bytes").get<Index>() / 4));
  if (name == "null_terminated_bytes")
    return npy_element(formatted("S{}", settings.at("length_bytes").get<Index>()));
  if (name == "structured" || name == "struct")
    return record_of(settings.at("fields"),
                     [&](const Json& part) { return element_in_version_3(part, big_endian); });
  if (name == "numpy.datetime64" || name == "numpy.timedelta64") {
    const std::string unit =
        settings.at("unit") == "μs" ? "us" : settings.at("unit").get<std::string>();
    const std::string step = formatted("[{}{}]", settings.value("scale_factor", Index{1}), unit);
    return npy_element(order + (name == "numpy.datetime64" ? "M8" : "m8") +
                       (unit == "generic" ? "" : step));
  }
  const std::optional<DType> dtype = find_dtype(name);
  if (!dtype || !is_number(*dtype)) throw Error("it holds {}, which ndc does not read", name);
  return Element::number(*dtype, big_endian);
}

/// The nearest number of a float dtype, as its bits.
std::uint64_t float_bits(double number, DType dtype) {
  if (dtype == DType::float64) return std::bit_cast<std::uint64_t>(number);
  if (dtype == DType::float32) return std::bit_cast<std::uint32_t>(static_cast<float>(number));
  // Among a small float's bits, those without a sign are in the order of their values.
  const auto value_of = [&](std::uint16_t bits) {
    float value = 0;
    format_of(dtype).decode({reinterpret_cast<const std::byte*>(&bits), itemsize(dtype), false}, 1,
                            DType::float32, reinterpret_cast<std::byte*>(&value));
    return double{value};
  };
  const auto sign = static_cast<std::uint16_t>(1 << (8 * itemsize(dtype) - 1));
  if (std::isnan(number)) return sign - 1;
  std::uint16_t bits = 0;
  for (std::uint16_t step = sign / 2; step > 0; step /= 2) {
    if (value_of(bits + step) <= std::abs(number)) bits += step;
  }
  if (value_of(bits + 1) - std::abs(number) < std::abs(number) - value_of(bits)) ++bits;
  return bits | (std::signbit(number) ? sign : 0);
}

void read_fill(const Json& fill, ArraySpec& spec) {
  const Element& element = spec.element;
  spec.has_fill = !fill.is_null();
  if (element.is_plain()) {
    spec.fill = number_fill(spec.has_fill ? fill : Json(0), element.dtype);
  } else if (!fill.is_string()) {
    spec.has_fill = false;
  } else if (spec.holds_strings()) {
    spec.fill = fill.get<std::string>();
  } else if (element.kind == Kind::utf32) {
    spec.fill = Recoder("UTF-8", element.big_endian ? "UTF-32BE" : "UTF-32LE")
                    .convert(fill.get<std::string>())
                    .value_or("");
  } else {
    spec.fill = from_base64(fill.get<std::string>()).value_or("");
  }
}

void read_version_2(const Node& node, ArraySpec& spec) {
  const Json& document = node.document;
  spec.chunk = lengths_in(document.at("chunks"), "chunk shape");
  spec.element = element_in_version_2(document.at("dtype"));
  if (field(document, "order") == "F")
    spec.order = fortran_order(static_cast<int>(spec.shape.size()));
  if (field(document, "dimension_separator") == "/") spec.separator = "/";
  std::vector<Json> codecs(field(document, "filters").begin(), field(document, "filters").end());
  if (!field(document, "compressor").is_null()) codecs.push_back(document["compressor"]);
  const bool has_strings =
      !codecs.empty() && is_among(codecs[0].at("id").get<std::string>(), "vlen-utf8 vlen-bytes");
  if (has_strings != spec.holds_strings())
    throw Error("it holds Python objects{}, which ndc does not read",
                codecs.empty() ? "" : formatted(" in {}", codecs[0].at("id").get<std::string>()));
  if (has_strings) codecs.erase(codecs.begin());
  add_byte_codecs(codecs, spec);
  if (const Json& names = field(node.attributes, "_ARRAY_DIMENSIONS"); names.is_array())
    spec.dimensions = names.get<Strings>();
}

/// Reads the codecs of a whole object, or with `is_inner` those of the chunks in a shard.
void read_codecs(const Json& list, const Json& data_type, ArraySpec& spec, bool is_inner) {
  for (auto next = list.begin(); next != list.end(); ++next) {
    const auto [name, settings] = named_settings(*next);
    const int ndim = static_cast<int>(spec.shape.size());
    if (name == "transpose") {
      const Json& given = settings.at("order");
      const Axes axes = given == "F"   ? fortran_order(ndim)
                        : given == "C" ? c_order(ndim)
                                       : normalize_axes(lengths_in(given, "order"), ndim);
      if (std::ssize(axes) != ndim) throw Error("its transpose has other axes than the array");
      const Axes before = spec.order;
      std::ranges::transform(axes, spec.order.begin(), [&](int axis) { return before[axis]; });
    } else if (name == "sharding_indexed") {
      if (is_inner || next + 1 != list.end())
        throw Error("it has shards inside shards or another codec, which ndc does not read");
      const Shape inner = lengths_in(settings.at("chunk_shape"), "chunk shape");
      if (inner.size() != spec.chunk.size() || std::ssize(inner) != ndim)
        throw Error("its chunks have other axes than the array");
      spec.shard = spec.chunk;
      spec.shard_order = spec.order;
      for (int axis = 0; axis < ndim; ++axis) spec.chunk[spec.order[axis]] = inner[axis];
      spec.is_index_first = field(settings, "index_location") == "start";
      for (const Json& codec : settings.at("index_codecs")) {
        const auto [own, its_settings] = named_settings(codec);
        if (own != "bytes" && (own != "crc32c" || std::exchange(spec.has_index_checksum, true)))
          throw Error("the index of its shards needs the codec {}, which ndc does not read there",
                      own);
        if (own == "bytes") spec.is_index_big_endian = field(its_settings, "endian") == "big";
      }
      if (ndim == 0) throw Error("it has shards and no axes");
      return read_codecs(settings.at("codecs"), data_type, spec, true);
    } else if (is_among(name, "bytes endian vlen-utf8 vlen-bytes")) {
      spec.element = element_in_version_3(data_type, field(settings, "endian") == "big");
      if (spec.holds_strings() != name.starts_with("vlen"))
        throw Error("its codec {} does not suit its dtype", name);
      const auto is_transpose = [](const Json& codec) {
        return named_settings(codec).first == "transpose";
      };
      // Filters of numbers come before the bytes, and are undone after them.
      std::vector<Json> codecs;
      for (auto other = list.begin(); other != list.end(); ++other) {
        if (other == next || is_transpose(*other)) continue;
        codecs.push_back(in_version_2_terms(*other));
        if (other < next &&
            !is_among(codecs.back().at("id").get<std::string>(), "bitround quantize") &&
            (spec.element.big_endian || std::any_of(other, next, is_transpose)))
          throw Error(
              "it has a filter of numbers before a transpose or big-endian bytes, which ndc does "
              "not read");
      }
      return add_byte_codecs(codecs, spec);
    }
  }
  throw Error("it has no codec that ndc reads to turn its elements into bytes");
}

void read_version_3(const Node& node, ArraySpec& spec) {
  const Json& document = node.document;
  for (const auto& [name, value] : document.items()) {
    const bool is_known = is_among(name,
                                   "zarr_format node_type shape data_type chunk_grid "
                                   "chunk_key_encoding fill_value codecs dimension_names");
    if (!is_known && !value.empty() && field(value, "must_understand") != false)
      throw Error("it needs the extension '{}', which ndc lacks", name);
  }
  const auto [grid, grid_settings] = named_settings(document.at("chunk_grid"));
  if (grid != "regular")
    throw Error("it has a {} grid of chunks, and ndc reads only a regular one", grid);
  spec.chunk = lengths_in(grid_settings.at("chunk_shape"), "chunk shape");
  const auto [keys, key_settings] = named_settings(document.at("chunk_key_encoding"));
  if (keys != "default" && keys != "v2")
    throw Error("it names its chunks in the unknown way '{}'", keys);
  spec.key_prefix = keys == "v2" ? "" : "c";
  spec.separator = key_settings.value("separator", keys == "v2" ? "." : "/");
  if (spec.separator != "." && spec.separator != "/")
    throw Error("its chunks have an unknown separator");
  read_codecs(document.at("codecs"), document.at("data_type"), spec, false);
  for (const Json& name : field(document, "dimension_names"))
    spec.dimensions.push_back(name.is_null() ? "" : name.get<std::string>());
}

void validate(ArraySpec& spec) {
  if (spec.chunk.size() != spec.shape.size())
    throw Error("its chunks have other axes than the array");
  if (spec.dimensions.size() != spec.shape.size()) spec.dimensions.clear();
  for (std::size_t axis = 0; axis < spec.shape.size(); ++axis) {
    if (spec.shape[axis] == 0) spec.chunk[axis] = std::max<Index>(spec.chunk[axis], 1);
    if (spec.chunk[axis] == 0 || spec.object_shape()[axis] == 0 ||
        spec.object_shape()[axis] % spec.chunk[axis] != 0)
      throw Error("its chunks of shape {} do not fit", spec.chunk);
  }
  constexpr Index largest_chunk = Index{1} << 40;
  spec.element.stored_type(spec.shape);
  ArrayType{DType::text, spec.shape}.validate();
  ArrayType{DType::text, spec.object_shape()}.validate();
  if (spec.element.size == 0 || spec.element.stored_type(spec.chunk).nbytes() > largest_chunk ||
      spec.index_bytes() > largest_chunk)
    throw Error("its chunks have no size that can be read");
}

}  // namespace

ArraySpec ArraySpec::of(const Node& node, const std::string& address) {
  try {
    ArraySpec spec{lengths_in(node.document.at("shape"), "shape"), {}};
    spec.order = c_order(static_cast<int>(spec.shape.size()));
    node.version == 2 ? read_version_2(node, spec) : read_version_3(node, spec);
    validate(spec);
    read_fill(field(node.document, "fill_value"), spec);
    return spec;
  } catch (const Json::exception& failure) {
    const std::string_view reason = failure.what();
    throw Error("the metadata of {} is damaged: {}", address, reason.substr(reason.find("] ") + 2));
  } catch (Error& error) {
    throw error.about("cannot read " + address);
  }
}

std::string ArraySpec::key_at(const Shape& position) const {
  std::string key = key_prefix;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    key += (key.empty() ? "" : separator) + std::to_string(position[axis] / object_shape()[axis]);
  return key.empty() ? "0" : key;
}

Index ArraySpec::entry_at(const Shape& position) const {
  Index entry = 0;
  for (const int axis : shard_order)
    entry = entry * (shard[axis] / chunk[axis]) + position[axis] % shard[axis] / chunk[axis];
  return entry;
}

Index ArraySpec::index_bytes() const {
  return element_count(object_shape()) / element_count(chunk) * 16 + (has_index_checksum ? 4 : 0);
}

std::string number_fill(const Json& fill, DType dtype) {
  if (is_complex(dtype)) {
    const DType part = real_part_of(dtype);
    return fill.is_array() ? number_fill(fill.at(0), part) + number_fill(fill.at(1), part)
                           : number_fill(fill, part) + number_fill(0, part);
  }
  const std::string text =
      fill.is_string() ? std::string(trimmed(fill.get<std::string>(), std::string_view("\0", 1)))
                       : "";
  std::uint64_t bits = 0;
  if (text.starts_with("0x")) {
    std::from_chars(text.data() + 2, text.data() + text.size(), bits, 16);
  } else if (text == "NaT") {
    bits = static_cast<std::uint64_t>(nat_steps);
  } else if (fill.is_number_integer() && !is_inexact(dtype)) {
    bits = fill.get<std::uint64_t>();
  } else {
    const std::optional<double> number = fill.is_string()    ? whole_text_as<double>(text)
                                         : fill.is_boolean() ? (fill == true ? 1.0 : 0.0)
                                                             : fill.get<double>();
    if (!number || (!is_inexact(dtype) && !(std::abs(*number) <= 0x1p63)))
      throw Error("its fill value is no {}", dtype);
    bits = is_inexact(dtype) ? float_bits(*number, dtype)
           : *number < 0     ? static_cast<std::uint64_t>(static_cast<std::int64_t>(*number))
                             : static_cast<std::uint64_t>(*number);
  }
  return number_as_bytes(dtype == DType::boolean && bits != 0 ? 1 : bits, itemsize(dtype), false);
}

std::string dtype_in_version_2(DType dtype) {
  return is_text(dtype) ? "|O" : (itemsize(dtype) == 1 ? "|" : "<") + code_of(dtype);
}

Json data_type_for(DType dtype) {
  if (!is_time(dtype)) return is_text(dtype) ? "string" : name_of(dtype);
  const std::string unit =
      dtype.unit() == TimeUnit::generic ? "generic" : step_text(dtype.with_step(dtype.unit()));
  return {{"name", is_datetime(dtype) ? "numpy.datetime64" : "numpy.timedelta64"},
          {"configuration", {{"unit", unit}, {"scale_factor", dtype.multiple()}}}};
}

Json fill_as_json(DType dtype, std::string bytes) {
  if (is_text(dtype)) return "";
  bytes.resize(itemsize(dtype));
  if (is_complex(dtype)) {
    const DType part = real_part_of(dtype);
    return Json::array(
        {fill_as_json(part, bytes), fill_as_json(part, bytes.substr(itemsize(part)))});
  }
  const std::uint64_t bits = number_in(bytes, false);
  if (dtype == DType::boolean) return bits != 0;
  if (kind_of(dtype) == DTypeKind::unsigned_integer) return bits;
  const auto spare = static_cast<int>(64 - 8 * itemsize(dtype));
  if (!is_inexact(dtype)) return static_cast<std::int64_t>(bits << spare) >> spare;
  double number = 0;
  format_of(dtype).decode({bytes_of(bytes).data(), itemsize(dtype), false}, 1, DType::float64,
                          reinterpret_cast<std::byte*>(&number));
  return std::isfinite(number) ? Json(number)
                               : Json(std::isnan(number) ? "NaN"
                                      : number > 0       ? "Infinity"
                                                         : "-Infinity");
}

}  // namespace ndc::io::zarr
