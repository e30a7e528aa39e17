#include "engine/backends/device/source/functions.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "engine/base/error.h"
#include "engine/ops/kernel.h"

namespace ndc::device {

/// The files of functions/, which the build embeds.
extern const std::string_view prelude_text;
extern const std::string_view functions_text;

namespace {

struct Definition {
  std::string_view first_dtypes;
  std::string_view second_dtypes;
  std::string_view text;
  std::size_t name_start;
};

/// Removes the word at the start of the text, which may be empty.
std::string_view take_word(std::string_view& text) {
  const auto* const end = std::ranges::find_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  const std::string_view word(text.begin(), end);
  text.remove_prefix(word.size());
  return word;
}

const std::multimap<std::string_view, Definition>& definitions() {
  static const auto all = [] {
    std::multimap<std::string_view, Definition> by_name;
    const std::vector<std::string_view> parts = split_text(functions_text, "\n[");
    for (const std::string_view part : std::span(parts).subspan(1)) {
      const std::vector<std::string_view> dtypes =
          split_text(part.substr(0, part.find(']')), " > ");
      const std::string_view text = part.substr(0, part.find("\n//")).substr(part.find(']') + 2);
      const std::size_t name_start = text.rfind('$', text.find('('));
      std::string_view rest = text.substr(name_start + 1);
      by_name.emplace(take_word(rest),
                      Definition{dtypes[0], dtypes.size() > 1 ? dtypes[1] : "*", text, name_start});
    }
    return by_name;
  }();
  return all;
}

bool is_listed(DType dtype, std::string_view dtypes) {
  if (!is_numpy_number(dtype)) return false;
  const std::string_view code = info_of(dtype).code;
  return dtypes == "*" || is_among(code, dtypes) ||
         (computed_as(dtype) == dtype && is_among(code.substr(0, 1), dtypes));
}

const Definition* find_definition(std::string_view name, DType first, DType second) {
  for (auto [next, end] = definitions().equal_range(name); next != end; ++next) {
    const Definition& definition = next->second;
    if (is_listed(first, definition.first_dtypes) && is_listed(second, definition.second_dtypes))
      return &definition;
  }
  return nullptr;
}

/// Collects the instances that some text needs, each after those that it needs itself.
class Instantiator {
 public:
  const std::string& instances() const { return instances_; }

  std::string substituted(std::string_view text, DType first, DType second) {
    std::string result;
    while (!text.empty()) {
      if (const std::string_view word = take_word(text); !word.empty()) {
        result += meaning_of(word, first, second);
      } else if (const char sign = take_sign(text); sign == '$') {
        result += take_reference(text, first, second);
      } else {
        result += sign;
      }
    }
    return result;
  }

 private:
  static char take_sign(std::string_view& text) {
    return std::exchange(text, text.substr(1)).front();
  }

  static std::optional<DType> placeholder(std::string_view word, DType first, DType second) {
    if (word == "T") return first;
    if (word == "S") return second;
    if (word == "R") return real_part_of(first);
    if (word != "U" && word != "W") return std::nullopt;
    return find_dtype(DTypeKind::unsigned_integer,
                      std::max<Index>(itemsize(first), word == "W" ? 4 : 1));
  }

  static std::string meaning_of(std::string_view word, DType first, DType second) {
    if (const std::optional<DType> dtype = placeholder(word, first, second)) return c_type(*dtype);
    return word == "BITS" ? std::to_string(8 * itemsize(first)) : std::string(word);
  }

  std::string take_reference(std::string_view& text, DType first, DType second) {
    const std::string_view name = take_word(text);
    std::vector<DType> dtypes;
    for (bool has_more = text.starts_with('<') && take_sign(text) != 0; has_more;
         has_more = take_sign(text) == ',') {
      const std::string_view word = take_word(text);
      const std::optional<DType> dtype = placeholder(word, first, second);
      dtypes.push_back(dtype ? *dtype : parse_dtype(word));
    }
    if (dtypes.empty()) dtypes = {first};
    return instantiate(name, dtypes.front(), dtypes.back());
  }

  std::string instantiate(std::string_view name, DType first, DType second) {
    std::string instance = formatted("{}_{}_{}", name, info_of(first).code, info_of(second).code);
    if (!made_.insert(instance).second) return instance;
    const Definition* const definition = find_definition(name, first, second);
    if (definition == nullptr) throw Error("the device has no {}", instance);
    const std::string_view text = definition->text;
    std::string_view rest = text.substr(definition->name_start + 1);
    take_word(rest);
    const std::string before = substituted(text.substr(0, definition->name_start), first, second);
    const std::string after = substituted(trimmed_end(rest, "\n"), first, second);
    instances_ += formatted("{}{}{}{}\n", text.starts_with("typedef") ? "" : "FUNCTION ", before,
                            instance, after);
    return instance;
  }

  std::set<std::string> made_;
  std::string instances_;
};

}  // namespace

std::string c_type(DType dtype) {
  std::string name(info_of(dtype).name);
  name[0] = static_cast<char>(std::toupper(name[0]));
  return name;
}

std::string instance_of(std::string_view name, DType first, DType second) {
  return formatted("${}<{},{}>", name, first, second);
}

bool has_instance(std::string_view name, DType first, DType second) {
  return find_definition(name, first, second) != nullptr;
}

std::string program_with(std::string_view kernel) {
  std::string faults;
  for (const auto& [name, fault] :
       {std::pair("NEGATIVE_INTEGER_POWER", Fault::negative_integer_power),
        {"WRAPPED", Fault::wrapped},
        {"NAN_TO_INTEGER", Fault::nan_to_integer},
        {"LOST_IMAGINARY_PART", Fault::lost_imaginary_part},
        {"OVERFLOWED_TO_INFINITY", Fault::overflowed_to_infinity}})
    faults += formatted("#define {} {}\n", name, static_cast<int>(fault));
  Instantiator instantiator;
  const std::string text = instantiator.substituted(kernel, {}, {});
  return formatted("{}{}{}{}", prelude_text, faults, instantiator.instances(), text);
}

}  // namespace ndc::device
