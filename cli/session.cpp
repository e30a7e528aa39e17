#include "cli/session.h"

#include "engine/core/interrupt.h"
#include "engine/exec/evaluate.h"
#include "io/npy/npy.h"
#include "parser/statements.h"
#include "parser/syntax/parse.h"
#include "parser/values/convert.h"

namespace ndc {

Session::Session(const SessionOptions& options, Streams streams)
    : options_(options),
      streams_(std::move(streams)),
      printer_(options.printing, streams_.text),
      warnings_(options.warnings, streams_.warning) {
  const auto load_function = [this](const Arguments& given) {
    return load(given.get("address", to_string),
                {given.optional("raw", to_truth).value_or(options_.reading.raw)});
  };
  const auto save_function = [this](const Arguments& given) {
    const SaveOptions saving{given.dtype(), given.casting()};
    const std::string address = given.get("address", to_string);
    save(address, given["value"], saving);
    return None{};
  };
  const auto print_function = [this](const Arguments& given) {
    print(given.rest(), given.optional("sep", to_string).value_or(" "),
          given.optional("end", to_string).value_or("\n"));
    return None{};
  };
  functions_ = {
      {"load", "address, raw=None", "The array or group at an address. `raw` overrides `--raw`.",
       "save('a.npy', [1, 2]); load('a.npy')", load_function},
      {"save", "address, value, *, dtype=None, casting='same_kind'",
       "Saves an array, all or nothing.",
       "save('a.h5:/x', [1, 2], dtype=int8); load('a.h5:/x').dtype", save_function},
      {"print", "*values, sep=None, end=None",
       "Prints values on one line, or a lone array in rows.", "print('mean:', mean([1, 2]))",
       print_function}};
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
  // Plain numbers go straight to the dtype, so that one which does not fit is refused.
  NodePtr array = to_array(value);
  if (options.dtype) {
    require_cast(array->dtype(), *options.dtype, options.casting);
    array = to_array(value, options.dtype);
  }
  const Address place = Address::parse(address);
  const bool piped = place.is_standard_stream();
  if (options_.explain) {
    if (!piped) output_format(place);
    explained_saves_[address] = array;
    return streams_.text(explain_write(array, piped ? "standard output" : address, piped));
  }
  const Fill fill = [&](Sink& sink) { write_array(array, sink); };
  if (!piped) return files_.save(place, array->type(), fill);
  if (!streams_.data) {
    throw Error("ndc does not write .npy bytes to a terminal").hint("pipe them on, or name a file");
  }
  write_npy_stream(array->type(), fill, streams_.data);
}

void Session::show(const Value& value) {
  if (!value.is<None>()) print({&value, 1}, "", "\n");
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
  } else if (value.is<NodePtr>() || value.is<Number>()) {
    streams_.text(explain_write(to_array(value), "the printout", true));
  }
}

}  // namespace ndc
