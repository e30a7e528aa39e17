#include "cli/session/session.h"

#include <algorithm>
#include <filesystem>

#include "cli/output/streams.h"
#include "cli/session/file_functions.h"
#include "cli/session/script_functions.h"
#include "cli/signals.h"
#include "engine/exec/distribution.h"
#include "engine/exec/evaluate.h"
#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/aliasing/lost_changes.h"
#include "engine/interpreter/functions.h"
#include "engine/interpreter/statements.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/picture.h"
#include "engine/library/table.h"
#include "engine/parallel/scheduler.h"
#include "io/store/paths.h"
#include "io/store/replacement.h"
#include "parser/parse.h"

namespace ndc::cli {
namespace {

void parse_and_warn(ParsedScript& script) {
  parallel::register_script(script.script);
  parse(script);
  find_lost_changes(script.root);
}

}  // namespace

std::string included_path(const Script* caller, const std::string& path) {
  return std::filesystem::path(caller != nullptr ? caller->name : "").parent_path() /
         io::with_home_expanded(path);
}

Session::Session(SessionOptions options, Streams streams)
    : options_(std::move(options)),
      streams_(std::move(streams)),
      printer_(options_.printing, [this](std::string_view text) { streams_.text(text); }),
      warnings_(options_.warnings, [this](const Error& warning) { streams_.warning(warning); }),
      functions_(file_functions(*this)) {
  library::install_standard_library();
  for (Builtin& function : script_functions(*this)) functions_.push_back(std::move(function));
  for (const Builtin& function : functions_) {
    for (const std::string_view name : split_text(function.name)) {
      if (name == function.name) {
        host_.bind(name, &function);
        continue;
      }
      Builtin& named = functions_by_name_.emplace_back(function);
      named.name = name;
      host_.bind(name, &named);
    }
  }
}

void Session::redirect(Streams streams) {
  streams_ = std::move(streams);
  warnings_.forget();
}

const Syntax& Session::parse(std::string name, std::string_view text) {
  ParsedScript& parsed = *scripts_.emplace_back(prepare_script(std::move(name), text));
  parsed.script.is_python = has_imported_;
  parse_and_warn(parsed);
  return parsed.root;
}

const Syntax& Session::parse_file(const std::string& path) {
  return parse(path == "-" ? "<stdin>" : path, read_text(path, max_program_bytes));
}

bool Session::mentions(std::string_view name) const {
  return std::any_of(scripts_.begin(), scripts_.end(),
                     [&](const auto& script) { return script->root.mentions(name); });
}

std::optional<Value> Session::run(const Syntax& block) {
  if (block.children.empty()) return std::nullopt;
  has_imported_ = block.span.script->is_python;
  run_statements(block.children.first(block.children.size() - 1), variables_);
  std::optional<Value> result = execute(block.children.back(), variables_);
  if (result) warn_of_stale_items(*result, block.children.back().span);
  return result;
}

void Session::run_showing(const Syntax& block, const Finish& finish) {
  for (const Syntax& statement : block.children) {
    // While this copy lives, nothing that it holds is changed in place.
    Scope::Variables before = variables_.variables();
    const Index writes = write_count();
    try {
      const Value value = execute(statement, variables_).value_or(None{});
      with_span(statement.span, [&] {
        warn_of_stale_items(value, statement.span);
        show(value);
        if (finish) finish(statement, value);
      });
      if (!value.is<None>()) variables_.bind("_", value);
      has_imported_ = block.span.script->is_python;
    } catch (...) {
      for (const auto& variable : before) forget_writes_after(writes, variable.second);
      variables_.restore(std::move(before));
      throw;
    }
  }
}

void Session::explain(const Syntax& block) {
  const Scope::Variables before = variables_.variables();
  const RunMode mode = std::exchange(options_.mode, RunMode::explain);
  run_then([&] { run_showing(block); },
           [&] {
             options_.mode = mode;
             variables_.restore(before);
             simulated_saves_.clear();
             simulated_files_.clear();
           });
}

void Session::include(const std::string& path) {
  const std::string file = included_path(CurrentSpan::get().script, path);
  const std::string key = io::resolve_output_path(file);
  if (running_includes_.contains(key)) throw Error("{} includes itself", file);
  // A loop may include a script again and again.
  std::unique_ptr<ParsedScript> fresh =
      prepare_script(file, read_text(file == "-" ? key : file, max_program_bytes));
  const auto known = std::find_if(scripts_.begin(), scripts_.end(), [&](const auto& earlier) {
    return earlier->script.name == file && earlier->script.text == fresh->script.text &&
           earlier->root.is(SyntaxKind::block);
  });
  ParsedScript& script =
      known != scripts_.end() ? **known : *scripts_.emplace_back(std::move(fresh));
  running_includes_.insert(key);
  run_then(
      [&] {
        nested_call(file, [&] {
          if (!script.root.is(SyntaxKind::block)) parse_and_warn(script);
          return run_statements(script.root.children, variables_);
        });
      },
      [&] { running_includes_.erase(key); });
}

void Session::printing(const std::function<void()>& print) {
  const exec::StageOption printing(exec::StageOption::is_printing, true);
  // So that a program that does nothing else still ends on all ranks when its output is closed.
  parallel::run_collectively(print);
}

void Session::show(const Value& value) {
  if (value.is<None>()) return;
  options_.mode == RunMode::run ? printing([&] { printer_.show(value); }) : explain_printing(value);
}

void Session::with_saves(const std::function<void()>& work) {
  run_then([&] { parallel::run_collectively(work); },
           [this] { run_then([this] { files_.commit(); }, end_if_signalled); });
}

void Session::print(std::span<const Value> values, std::string_view separator,
                    std::string_view end) {
  if (options_.mode == RunMode::run)
    return printing([&] { printer_.print(values, separator, end); });
  for (const Value& value : values) explain_printing(value);
}

void Session::explain_printing(const Value& value) {
  if (options_.mode == RunMode::check) return;
  if (const auto* picture = value.as<PicturePtr>()) {
    streams_.text(exec::explain_write((*picture)->values, "the picture", SinkKind::flat,
                                      exec::SinkUse::consumed));
  } else if (const auto* sequence = value.as<Sequence>()) {
    for (const Value& item : sequence->items()) explain_printing(item);
  } else if (const Dictionary* dictionary = dictionary_in(value)) {
    for (const Dictionary::Entry& entry : dictionary->entries()) explain_printing(entry.second());
  } else if (value.is<NodePtr>() || value.is<Number>()) {
    streams_.text(exec::explain_write(to_array(value), "the printout", SinkKind::sequential,
                                      exec::SinkUse::printed));
  }
}

}  // namespace ndc::cli
