#include "io/conventions/sparse_members.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "engine/types/element_types.h"

namespace ndc::io {

SourcePtr sparse_part(const Group& group, const std::string& name, const std::string& address) {
  const std::optional<Member> member = group.find(name);
  if (member && numbers_in(*member) && is_number(numbers_in(*member)->type().dtype))
    return std::get<SourcePtr>(*member);
  throw Error("the sparse array {} is damaged: its '{}' is {}", address, name,
              member ? "not an array of numbers" : "missing")
      .hint("--raw reads its parts as they are stored");
}

Shape read_lengths(const std::optional<Member>& lengths, const std::string& address) {
  const auto* source = lengths ? std::get_if<SourcePtr>(&*lengths) : nullptr;
  const ArrayType type = source != nullptr ? (*source)->type() : ArrayType();
  if (source == nullptr || !is_integer(type.dtype) || type.ndim() > 1 || type.size() < 1 ||
      type.size() > max_dimensions)
    throw Error("the sparse array {} is damaged: it has no valid shape", address)
        .hint("--raw reads its parts as they are stored");
  return visit_type(Integers{}, type.dtype, [&]<class T>() {
    std::vector<T> numbers(type.size());
    read_run(**source, 0, type.size(), reinterpret_cast<std::byte*>(numbers.data()));
    return Shape(numbers.begin(), numbers.end());
  });
}

SourcePtr lengths_source(const Shape& shape) {
  const auto lengths = StoredArray::in_memory({DType::int64, {std::ssize(shape)}});
  std::copy(shape.begin(), shape.end(), reinterpret_cast<Index*>(lengths->data()));
  return lengths;
}

std::string stored_as_sparse(std::string scheme, Index values) {
  for (char& letter : scheme) letter = static_cast<char>(std::toupper(letter));
  return formatted("sparse {}, {}", scheme, counted(values, "value"));
}

}  // namespace ndc::io
