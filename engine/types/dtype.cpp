#include "engine/types/dtype.h"

#include <string>
#include <utility>
#include <vector>

#include "engine/base/error.h"

namespace ndc {
namespace {

constexpr std::array<std::pair<std::string_view, DType>, 18> aliases{{
    {"bool_", DType::boolean},
    {"byte", DType::int8},
    {"ubyte", DType::uint8},
    {"short", DType::int16},
    {"ushort", DType::uint16},
    {"intc", DType::int32},
    {"int", DType::int64},
    {"int_", DType::int64},
    {"intp", DType::int64},
    {"q", DType::int64},
    {"uint", DType::uint64},
    {"Q", DType::uint64},
    {"half", DType::float16},
    {"single", DType::float32},
    {"float", DType::float64},
    {"double", DType::float64},
    {"complex", DType::complex128},
    {"cdouble", DType::complex128},
}};

}  // namespace

std::optional<DType> find_dtype(NumberKind kind, std::int64_t bytes) {
  for (const DTypeInfo& info : dtype_table) {
    if (info.kind == kind && itemsize(info.dtype) == bytes) return info.dtype;
  }
  return std::nullopt;
}

DType widest_of_kind(DType dtype) {
  if (dtype == DType::boolean) return DType::uint64;
  return find_dtype(kind_of(dtype), is_complex(dtype) ? 16 : 8).value();
}

std::optional<DType> find_dtype(std::string_view spelling) {
  if (spelling.find_first_of("<=|") == 0) spelling.remove_prefix(1);
  for (const DTypeInfo& info : dtype_table) {
    if (spelling == info.name || spelling == info.code || spelling == info.letter)
      return info.dtype;
  }
  for (const auto& [alias, dtype] : aliases) {
    if (spelling == alias) return dtype;
  }
  return std::nullopt;
}

DType parse_dtype(std::string_view spelling) {
  if (const auto dtype = find_dtype(spelling)) return *dtype;
  if (spelling.starts_with('>') && find_dtype(spelling.substr(1))) {
    throw Error("ndc reads big-endian data, but does not make any")
        .hint("write '{}'", spelling.substr(1));
  }
  if (spelling == "bfloat16")
    throw Error("ndc reads bfloat16 as float32, but does not make any")
        .hint("use float32 or float16");
  std::vector<std::string> names;
  names.reserve(dtype_table.size());
  for (const DTypeInfo& info : dtype_table) names.emplace_back(info.name);
  throw Error("unknown dtype '{}'", spelling)
      .hint("the dtypes are {}", joined(names))
      .suggest(spelling, names);
}

}  // namespace ndc
