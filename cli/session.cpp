#include "cli/session.h"

#include <algorithm>
#include <filesystem>

#include "cli/file_functions.h"
#include "cli/pictures/pictures.h"
#include "cli/save_items.h"
#include "cli/script_functions.h"
#include "cli/stacking.h"
#include "cli/streams.h"
#include "engine/core/ranks/failure.h"
#include "engine/core/ranks/job.h"
#include "engine/exec/division.h"
#include "engine/exec/evaluate.h"
#include "io/npy/npy.h"
#include "io/replacement.h"
#include "parser/builtins/picture_functions.h"
#include "parser/functions.h"
#include "parser/kinds/kind.h"
#include "parser/lost_changes.h"
#include "parser/statements.h"
#include "parser/syntax/parse.h"
#include "parser/values/convert.h"
#include "parser/values/groups.h"
#include "parser/values/recent_members.h"

namespace ndc {
namespace {

void parse_and_warn(ParsedScript& script) {
  note_script(script.script);
  parse(script);
  warn_of_lost_changes(script.root);
}

void printing(const std::function<void()>& print) {
  const StageOption for_first_rank(StageOption::is_printing, true);
  // So that a program that does nothing else still ends on all ranks when its output is closed.
  together(print);
}

SinkKind sink_kind(const Format& format, const StoreOptions& options) {
  const bool asks_for_chunks = options.compression || options.append || !options.chunks.empty();
  return format.has_chunks && asks_for_chunks ? SinkKind::chunked : SinkKind::flat;
}

}  // namespace

std::string included_path(const Script* caller, const std::string& path) {
  return std::filesystem::path(caller != nullptr ? caller->name : "").parent_path() /
         with_home_expanded(path);
}

Session::Session(SessionOptions options, Streams streams)
    : options_(std::move(options)),
      streams_(std::move(streams)),
      printer_(options_.printing, [this](std::string_view text) { streams_.text(text); }),
      warnings_(options_.warnings, [this](const Error& warning) { streams_.warning(warning); }),
      functions_(file_functions(*this)) {
  for (Builtin& function : script_functions(*this)) functions_.push_back(std::move(function));
  for (const Builtin& function : functions_) {
    for (const std::string_view name : split_text(function.name)) host_.bind(name, &function);
  }
}

void Session::redirect(Streams streams) {
  streams_ = std::move(streams);
  warnings_.forget();
}

const Syntax& Session::parse(std::string name, std::string_view text) {
  ParsedScript& parsed = *scripts_.emplace_back(prepare_script(std::move(name), text));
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
  run_statements(block.children.first(block.children.size() - 1), variables_);
  return execute(block.children.back(), variables_);
}

void Session::run_showing(const Syntax& block, const Finish& finish) {
  for (const Syntax& statement : block.children) {
    // While this copy lives, nothing that it holds is changed in place.
    Scope::Variables before = variables_.variables();
    try {
      const Value value = execute(statement, variables_).value_or(None{});
      blaming(statement.span, [&] {
        show(value);
        if (finish) finish(statement, value);
      });
      if (!value.is<None>()) variables_.bind("_", value);
    } catch (...) {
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
             pretended_saves_.clear();
             pretended_files_.clear();
           });
}

void Session::include(const std::string& path) {
  const std::string file = included_path(CurrentSpan::get().script, path);
  const std::string key = resolve_output_path(file);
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

Value Session::load(const std::string& address, const ReadOptions& options) {
  const auto pretended = pretended_saves_.find(address);
  if (pretended != pretended_saves_.end()) return pretended->second;
  const Address place = Address::parse(address);
  if (!pretended_files_.empty() &&
      (!file_exists(place.path) || pretended_files_.contains(resolve_output_path(place.path)))) {
    require_real_files();
  }
  const std::optional<std::vector<Match>> matches = expand_input(address, files_, options);
  return matches ? stack_of(*matches, address, files_, options) : load_exactly(place, options);
}

Value Session::load_exactly(const Address& address, const ReadOptions& options) {
  return value_of(files_.load(address, options));
}

void Session::make_folder(const std::string& path) {
  if (options_.mode == RunMode::run) return on_first_rank([&] { make_folders(path); });
  pretends_folders_ = true;
}

void Session::check_destination(const Address& address, const Format& format,
                                const StoreOptions& options) const {
  const std::filesystem::path folder =
      std::filesystem::path(resolve_output_path(address.path)).parent_path();
  if (std::error_code ignored;
      !pretends_folders_ && !std::filesystem::is_directory(folder, ignored))
    throw Error("cannot write {}: its folder does not exist", address.path)
        .hint("makedirs(FOLDER) makes one");
  if (options.no_clobber && !format.is_container() && file_exists(address.path))
    throw already_exists(address.path);
}

void Session::require_real_files() const {
  if (options_.mode != RunMode::check || pretended_files_.empty()) return;
  throw Error("this may depend on files that the program saves").because(Error::Cause::needs_data);
}

void Session::save_picture(const Address& address, const Value& value, const SaveOptions& options) {
  const PicturePtr picture =
      value.is<PicturePtr>() ? *value.as<PicturePtr>() : picture_of(to_array(value));
  if (options.dtype) throw Error("a picture has no dtype to cast to");
  if (options_.mode != RunMode::run) return explain_printing(picture);
  const bool is_bare = !value.is<PicturePtr>() && picture->kind == Picture::Kind::image;
  files_.save(
      address,
      {single_item(is_bare ? bare_pixels(*picture) : picture_pixels(*picture), {}, false).item},
      options.storing);
}

void Session::save(const std::string& address, const Value& value, const SaveOptions& options) {
  const Address place = Address::parse(address);
  const bool piped = place.is_standard_stream();
  const Format& format = output_format(piped ? Address{".npy", ""} : place, options.storing);
  if (piped && options.storing.append) throw Error("--append needs a file");
  if (options_.mode == RunMode::check && !piped) check_destination(place, format, options.storing);
  if (options_.records_saves && !piped && !options.storing.append)
    replaced_.insert(
        Address{resolve_output_path(place.path), joined(split_member_path(place.member), "/")}
            .text());
  if (value.kind())
    check_sparse({.path = {}, .structure = value.kind()->structure()}, format, options.storing);
  if (format.is_picture) return save_picture(place, value, options);
  if (value.is<PicturePtr>())
    throw Error("a picture can be saved only as PNG").hint("end the file's name in .png");
  const std::vector<ValueItem> found =
      format.is_container()
          ? container_items(value, options, !split_member_path(place.member).empty())
          : std::vector{single_item(value, options, format.is_text)};
  for (const ValueItem& one : found) check_sparse(one.item, format, options.storing);
  if (options_.mode != RunMode::run) {
    pretended_saves_[address] =
        found.size() == 1 && found[0].array.is<NodePtr>() ? found[0].array : value;
    pretended_files_.insert(resolve_output_path(place.path));
    if (options_.mode == RunMode::check) {
      if (format.is_text && !found[0].item.is_group() && found[0].item.shape().size() > 2)
        throw Error("{} holds at most two axes, and this has shape {}", format.name,
                    found[0].item.shape());
      // Text does not keep dtypes, nor every shape.
      if (options.storing.append || format.is_text) pretended_saves_.erase(address);
      return;
    }
    const SinkKind sink =
        piped || format.is_text ? SinkKind::sequential : sink_kind(format, options.storing);
    for (const auto& [item, array, written] : found) {
      const std::string name = piped ? "standard output"
                               : item.path.empty()
                                   ? address
                                   : place.path + ":" + join_member_paths(place.member, item.path);
      if (array.is<NodePtr>()) {
        streams_.text(explain_write(stored_values_of(array), name, sink,
                                    piped ? Audience::first_rank : Audience::one_sink));
      }
    }
    return;
  }
  if (piped) {
    if (streams_.data) return printing([&] { write_npy_stream(found[0].item, streams_.data); });
    throw Error("ndc does not write .npy bytes to a terminal").hint("pipe them on, or name a file");
  }
  std::vector<Item> items(found.size());
  std::transform(found.begin(), found.end(), items.begin(), std::mem_fn(&ValueItem::item));
  StoreOptions storing = options.storing;
  storing.element_format = element_format({});
  if (storing.in_place) forget_recent_members();
  // The library's records of the rows change under any rank that reads them.
  const StageOption undivided(StageOption::is_undivided, storing.in_place && storing.append);
  files_.save(place, std::move(items), storing);
}

void Session::show(const Value& value) {
  if (value.is<None>()) return;
  options_.mode == RunMode::run ? printing([&] { printer_.show(value); }) : explain_printing(value);
}

void Session::with_saves(const std::function<void()>& work) {
  run_then([&] { together(work); }, [this] { files_.commit(); });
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
    streams_.text(
        explain_write((*picture)->values, "the picture", SinkKind::flat, Audience::each_rank));
  } else if (const auto* sequence = value.as<Sequence>()) {
    for (const Value& item : sequence->items()) explain_printing(item);
  } else if (const Dictionary* dictionary = dictionary_in(value)) {
    for (const Dictionary::Entry& entry : dictionary->entries()) explain_printing(entry.second());
  } else if (value.is<NodePtr>() || value.is<Number>()) {
    streams_.text(
        explain_write(to_array(value), "the printout", SinkKind::sequential, Audience::first_rank));
  }
}

}  // namespace ndc
