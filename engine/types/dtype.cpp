#include "engine/types/dtype.h"

#include <string>
#include <utility>
#include <vector>

#include "engine/base/error.h"
#include "engine/types/element_types.h"
#include "engine/types/time.h"

namespace ndc {
namespace {

constexpr std::array<std::pair<std::string_view, DType>, 21> aliases{{
    {"bool_", DType::boolean},  {"byte", DType::int8},          {"ubyte", DType::uint8},
    {"short", DType::int16},    {"ushort", DType::uint16},      {"intc", DType::int32},
    {"int", DType::int64},      {"int_", DType::int64},         {"intp", DType::int64},
    {"q", DType::int64},        {"uint", DType::uint64},        {"Q", DType::uint64},
    {"half", DType::float16},   {"single", DType::float32},     {"float", DType::float64},
    {"double", DType::float64}, {"complex", DType::complex128}, {"cdouble", DType::complex128},
    {"str", DType::text},       {"str_", DType::text},          {"unicode", DType::text},
}};

std::string step_suffix(DType dtype) {
  if (has_cf_calendar(dtype))
    return formatted("[{}, {}]", step_text(dtype), name_of(dtype.calendar()));
  return dtype.unit() == TimeUnit::generic ? "" : formatted("[{}]", step_text(dtype));
}

}  // namespace

std::string name_of(DType dtype) { return std::string(info_of(dtype).name) + step_suffix(dtype); }

std::string code_of(DType dtype) { return std::string(info_of(dtype).code) + step_suffix(dtype); }

std::optional<DType> find_dtype(DTypeKind kind, std::int64_t bytes) {
  for (const DTypeInfo& info : numpy_number_dtypes) {
    if (info.kind == kind && itemsize(info.dtype) == bytes) return info.dtype;
  }
  return std::nullopt;
}

DType widest_of_kind(DType dtype) {
  if (dtype == DType::boolean) return DType::uint64;
  if (!is_number(dtype)) return dtype;
  return find_dtype(kind_of(dtype), is_complex(dtype) ? 16 : 8).value();
}

std::optional<DType> find_dtype(std::string_view spelling) {
  if (spelling.find_first_of("<=|") == 0) spelling.remove_prefix(1);
  if (spelling.empty()) return std::nullopt;
  if (const std::size_t open = spelling.find('['); open != spelling.npos) {
    const std::optional<DType> time = find_dtype(spelling.substr(0, open));
    if (!time || !is_time(*time) || !spelling.ends_with(']')) return std::nullopt;
    const std::string_view inside = spelling.substr(open + 1, spelling.size() - open - 2);
    const std::size_t comma = inside.find(',');
    if (comma == inside.npos) return with_step_named(*time, inside);
    const std::optional<Calendar> calendar = find_calendar(trimmed(inside.substr(comma + 1), " "));
    if (!calendar || !is_datetime(*time)) return std::nullopt;
    return with_step_named(time->with_calendar(*calendar), inside.substr(0, comma));
  }
  if (const auto width = whole_text_as<int>(spelling.substr(1)); spelling[0] == 'U' && width >= 0)
    return DType::text.with_width(width.value());
  for (const DTypeInfo& info : dtype_table) {
    if (spelling == info.name || spelling == info.code || spelling == info.letter)
      return info.dtype;
  }
  for (const auto& [alias, dtype] : aliases) {
    if (spelling == alias) return dtype;
  }
  return std::nullopt;
}

void throw_undefined_for(DType dtype) {
  throw Error("this is not defined for {}", dtype).because(Error::Cause::wrong_dtype);
}

DType parse_dtype(std::string_view spelling) {
  if (const auto dtype = find_dtype(spelling)) return *dtype;
  if (spelling.starts_with('>') && find_dtype(spelling.substr(1))) {
    throw Error("ndc reads big-endian data, but does not make any")
        .hint("write '{}'", spelling.substr(1))
        .uncatchable();
  }
  if (const auto time = find_dtype(spelling.substr(0, spelling.find('['))); time && is_time(*time))
    throw Error("unknown dtype '{}'", spelling).hint("the units are {}", time_unit_names);
  std::vector<std::string> names;
  names.reserve(dtype_table.size());
  for (const DTypeInfo& info : dtype_table) names.emplace_back(info.name);
  throw Error("unknown dtype '{}'", spelling)
      .hint("the dtypes are {}", joined(names))
      .suggest(spelling, names)
      .uncatchable();
}

}  // namespace ndc
