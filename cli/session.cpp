#include "cli/session.h"

#include <algorithm>

#include "cli/file_functions.h"
#include "cli/save_items.h"
#include "engine/core/interrupt.h"
#include "engine/exec/evaluate.h"
#include "io/npy/npy.h"
#include "parser/statements.h"
#include "parser/syntax/parse.h"
#include "parser/values/convert.h"
#include "parser/values/groups.h"

namespace ndc {

Session::Session(const SessionOptions& options, Streams streams)
    : options_(options),
      streams_(std::move(streams)),
      printer_(options.printing, streams_.text),
      warnings_(options.warnings, streams_.warning) {
  const auto print_function = [this](const Arguments& given) {
    print(given.rest(), given.optional("sep", to_string).value_or(" "),
          given.optional("end", to_string).value_or("\n"));
    return None{};
  };
  functions_ = file_functions(*this, options_);
  functions_.push_back({"print", "*values, sep=None, end=None",
                        "Prints values on one line, or a lone array in rows.",
                        "print('mean:', mean([1, 2]))", print_function});
  for (const Builtin& function : functions_) host_.bind(function.name, &function);
}

const Syntax& Session::parse(std::string name, std::string_view text) {
  ParsedScript& parsed = *scripts_.emplace_back(prepare_script(std::move(name), text));
  ndc::parse(parsed);
  return parsed.root;
}

std::optional<Value> Session::run(const Syntax& block) {
  std::optional<Value> last;
  for (const Syntax& statement : block.children) {
    last.reset();
    last = execute(statement, variables_);
  }
  return last;
}

void Session::run_showing(const Syntax& block) {
  for (const Syntax& statement : block.children) {
    const std::optional<Value> value = execute(statement, variables_);
    if (!value || value->is<None>()) continue;
    blaming(statement.span, [&] { show(*value); });
    variables_.bind("_", *value);
  }
}

Value Session::load(const std::string& address, const ReadOptions& options) {
  const auto explained = explained_saves_.find(address);
  if (explained != explained_saves_.end()) return explained->second;
  return value_of(files_.load(Address::parse(address), options));
}

void Session::save(const std::string& address, const Value& value, const SaveOptions& options) {
  const Address place = Address::parse(address);
  const bool piped = place.is_standard_stream();
  const Format& format = output_format(piped ? Address{".npy", ""} : place, options.storing);
  if (piped && options.storing.append) throw Error("--append needs a file");
  const std::vector<ValueItem> found =
      format.is_container()
          ? container_items(value, options, !split_member_path(place.member).empty())
          : std::vector{single_item(value, options, format.is_text)};
  if (options_.explain) {
    explained_saves_[address] = found.size() == 1 && found[0].array ? found[0].array : value;
    for (const auto& [item, array] : found) {
      const std::string name = piped ? "standard output"
                               : item.path.empty()
                                   ? address
                                   : place.path + ":" + join_member_paths(place.member, item.path);
      if (array) streams_.text(explain_write(array, name, piped || format.is_text));
    }
    return;
  }
  if (piped) {
    if (streams_.data) return write_npy_stream(found[0].item, streams_.data);
    throw Error("ndc does not write .npy bytes to a terminal").hint("pipe them on, or name a file");
  }
  std::vector<Item> items(found.size());
  std::transform(found.begin(), found.end(), items.begin(), std::mem_fn(&ValueItem::item));
  StoreOptions storing = options.storing;
  storing.element_format = element_format({});
  files_.save(place, std::move(items), storing);
}

void Session::show(const Value& value) {
  if (value.is<None>()) return;
  options_.explain ? explain_printing(value) : printer_.show(value);
}

void Session::with_saves(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    files_.commit();
    throw;
  }
  files_.commit();
}

void Session::print(std::span<const Value> values, std::string_view separator,
                    std::string_view end) {
  if (!options_.explain) return printer_.print(values, separator, end);
  for (const Value& value : values) explain_printing(value);
}

void Session::explain_printing(const Value& value) {
  if (const auto* sequence = value.as<Sequence>()) {
    for (const Value& item : sequence->items()) explain_printing(item);
  } else if (const Dictionary* dictionary = dictionary_in(value)) {
    for (const Dictionary::Entry& entry : dictionary->entries()) explain_printing(entry.second());
  } else if (value.is<NodePtr>() || value.is<Number>()) {
    streams_.text(explain_write(to_array(value), "the printout", true));
  }
}

}  // namespace ndc
