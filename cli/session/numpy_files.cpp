#include "cli/session/numpy_files.h"

#include "cli/session/file_functions.h"
#include "cli/session/session.h"
#include "engine/base/warnings.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/datasets/tables.h"
#include "engine/interpreter/text/format_strings.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/ops/conversions.h"
#include "io/codecs/codec.h"

namespace ndc::cli {
namespace {

/// NumPy stores bare arrays, and pickles anything else.
Value stored_by_numpy(const Value& value) {
  if (table_value(value)) return value;
  if (value.is<GroupPtr>() || value.is<None>()) {
    throw Error("NumPy would pickle {}, which ndc never does", describe(value))
        .hint("save its arrays with np.savez(file, **members)")
        .uncatchable();
  }
  return to_array(value);
}

std::string with_extension(const std::string& path, std::string_view extension) {
  return path.ends_with(extension) ? path : path + std::string(extension);
}

/// Calls ndc's own function of that name, with the keywords that NumPy's lacks.
Value call_own(Session& session, const Arguments& given, std::string_view name,
               std::initializer_list<std::string_view> parameters) {
  std::vector<Argument> arguments;
  for (const std::string_view parameter : parameters)
    arguments.push_back({{}, given[parameter], given.find(parameter)->span});
  for (const Argument* argument : given.other_keywords()) arguments.push_back(*argument);
  return call_value(session.variables().lookup_builtin(name), arguments);
}

Value save_npy(Session& session, const Arguments& given) {
  const std::string path = output_place(given, "file");
  const bool has_format =
      path == "-" || io::format_by_extension(io::Address::parse(path).path) != nullptr;
  if (!given.other_keywords().empty() || (has_format && !in_python()))
    return call_own(session, given, "save", {"file", "arr"});
  session.save(with_extension(path, ".npy"), given.get("arr", stored_by_numpy),
               {.storing = session.options().storing});
  return None{};
}

Value save_npz(Session& session, const Arguments& given) {
  NamedValues members;
  for (const Argument* argument : given.other_keywords())
    members.emplace_back(argument->keyword, with_span(argument->span, [&] {
                           return stored_by_numpy(argument->value);
                         }));
  for (std::size_t number = 0; number < given.rest().size(); ++number)
    members.emplace_back(formatted("arr_{}", number), stored_by_numpy(given.rest()[number]));
  const Value archive = dictionary_of(members);
  if (length_of(archive) < std::ssize(members))
    throw Error("a keyword has the name of an unnamed array");
  SaveOptions options{.storing = session.options().storing};
  options.storing.replace = !options.storing.no_clobber;
  if (given.function_name() == "savez_compressed")
    options.storing.compression = io::parse_compression("gzip");
  session.save(with_extension(output_place(given, "file"), ".npz"), archive, options);
  return None{};
}

/// The path is no pattern, and names no member.
Value load_file(Session& session, const std::string& path, const io::ReadOptions& options) {
  const bool is_real = session.options().mode == RunMode::run;
  return is_real ? session.load_exactly({path, ""}, options) : session.load(path, options);
}

Value load_numpy_file(Session& session, const Arguments& given) {
  if (given.has("mmap_mode") && given.choice("mmap_mode", "r c r+ w+") > 1) {
    throw given.error("mmap_mode", "a write to an array never changes its file")
        .hint("use mmap_mode='r', and np.save the result")
        .uncatchable();
  }
  const std::string path = given.get("file", to_string);
  const Value loaded = in_python() && given.other_keywords().empty()
                           ? load_file(session, path, {.raw = true})
                           : call_own(session, given, "load", {"file"});
  const bool is_archive = is_plain_group(loaded) && path.ends_with(".npz");
  return is_archive ? GroupPtr(std::make_shared<Dictionary>(entries_of(*loaded.as<GroupPtr>())))
                    : loaded;
}

/// The format of a whole row, with one field for each real number in it.
PercentFormat row_format(const Arguments& given, Index columns, bool has_complex) {
  const std::string delimiter = given.get("delimiter", to_string);
  Strings formats;
  if (const auto* lone = given["fmt"].as<std::string>()) {
    if (PercentFormat(*lone).fields().size() != 1) return PercentFormat(*lone);
    require_sequence_length(columns);
    formats.assign(columns, has_complex ? formatted(" ({0}+{0}j)", *lone) : *lone);
  } else {
    for (const Value& format : given.get("fmt", items_of)) formats.push_back(to_string(format));
  }
  return PercentFormat(joined(formats, delimiter));
}

/// Gives each cell's text in turn, with what comes before and after it in its row.
class CellFormatter {
 public:
  CellFormatter(PercentFormat format, std::string line_end)
      : format_(std::move(format)), line_end_(std::move(line_end)) {}

  std::string of_number(DType dtype, const std::byte* element) {
    if (is_complex(dtype)) {
      const DType part = real_part_of(dtype);
      const std::string real = of_number(part, element);
      std::string imaginary = of_number(part, element + itemsize(part));
      if (const std::size_t signs = imaginary.find("+-"); signs != imaginary.npos)
        imaginary.erase(signs, 1);
      return real + imaginary;
    }
    const bool is_as_text = format_.fields()[next_].type == 's' || !is_number(dtype);
    return of(is_as_text ? Value(element_text(dtype, element,
                                              {.exponent_from = numpy_exponent_from(dtype)}))
                         : load_number(dtype, element));
  }

  std::string of(const Value& cell) {
    const PercentFormat::Field& field = format_.fields()[next_];
    next_ = (next_ + 1) % format_.fields().size();
    return field.before + field.text_of(cell) + (next_ == 0 ? format_.end() + line_end_ : "");
  }

 private:
  PercentFormat format_;
  std::string line_end_;
  std::size_t next_ = 0;
};

std::string commented_lines(const Arguments& given, std::string_view parameter) {
  const std::string text = given.get(parameter, to_string);
  const std::string mark = given.get("comments", to_string);
  const std::vector<std::string_view> lines = split_text(text, "\n");
  return text.empty() ? ""
                      : mark + joined({lines.begin(), lines.end()}, "\n" + mark) +
                            given.get("newline", to_string);
}

Value save_text(Session& session, const Arguments& given) {
  const std::string path = output_place(given, "fname");
  if (path.ends_with(".gz") || path.ends_with(".bz2") || path.ends_with(".xz"))
    throw given.error("fname", "ndc does not compress text files")
        .hint("use savez_compressed")
        .uncatchable();
  if (given.has("encoding")) given.choice("encoding", "utf-8 utf8 UTF-8");
  const NodePtr array = given.array_of_ndim("X", 1, 2);
  const Index columns = array->ndim() == 2 ? array->length(1) : 1;
  const bool has_complex = is_complex(array->dtype());
  PercentFormat format = row_format(given, columns, has_complex);
  if (std::ssize(format.fields()) != columns * (has_complex ? 2 : 1)) {
    throw given.error("fmt", "fmt has {}, but a row has {}",
                      counted(std::ssize(format.fields()), "field"),
                      counted(columns * (has_complex ? 2 : 1), "value"));
  }
  const auto cells =
      std::make_shared<CellFormatter>(std::move(format), given.get("newline", to_string));
  SaveOptions options{.storing = {.no_clobber = session.options().storing.no_clobber}};
  options.storing.plain_text = {commented_lines(given, "header"), commented_lines(given, "footer"),
                                std::bind_front(&CellFormatter::of_number, cells),
                                std::bind_front(&CellFormatter::of, cells)};
  session.save(path, array, options);
  return None{};
}

io::ReadOptions plain_text_options(const Arguments& given, DType dtype) {
  io::PlainTextOptions plain{.has_quotes = given.has("quotechar"), .has_numbers = is_number(dtype)};
  if (plain.has_quotes) given.choice("quotechar", "\"");
  if (given.has("max_rows")) plain.most_rows = given.count("max_rows");
  const Value& marks = given["comments"];
  for (const Value& mark : marks.is<Sequence>() ? items_of(marks) : std::vector{marks}) {
    if (!mark.is<None>() && !to_string(mark).empty())
      plain.comment_marks.push_back(to_string(mark));
  }
  return {.raw = true,
          .text = {.delimiter = given.optional("delimiter", to_delimiter).value_or(' '),
                   .decimal = '.',
                   .comments = false,
                   .total_row = false,
                   .skipped_first = given.count("skiprows"),
                   .encoding = given.optional("encoding", to_string).value_or(""),
                   .plain = std::move(plain)}};
}

/// Rows by columns, in the dtype in which the file has them.
NodePtr chosen_columns(const Arguments& given, const GroupPtr& table, DType dtype) {
  if (!given.has("usecols") && table->matrix()) return table_as_array(table);
  const Value names = tuple_of(keys_of(table));
  std::vector<NodePtr> columns;
  for (const Index number :
       to_many_indices(given.has("usecols") ? given["usecols"] : Range{{0, length_of(names)}})) {
    if (number < -length_of(names) || number >= length_of(names))
      throw given.error("usecols", "there is no column {} among {}", number, length_of(names));
    const Value column = member_value(table, to_string(subscript_of(names, integer(number))));
    if (is_text_array(column) && is_number(dtype)) {
      throw Error("cannot read {} as numbers: {}", table->address(),
                  metadata_in(column).why_text.value_or(WhyText()).reason)
          .hint(
              "pass skiprows=, usecols= or delimiter=; load(FILE) works those out, and takes gaps");
    }
    columns.push_back(to_array(column));
  }
  return stack(std::move(columns), -1);
}

Value load_text(Session& session, const Arguments& given) {
  const DType dtype = given.get("dtype", to_dtype);
  const std::string path = given.get("fname", to_string);
  session.require_real_files();
  const GroupPtr table =
      table_value(session.load_exactly({path, ""}, plain_text_options(given, dtype)));
  const bool is_empty = length_of(table) == 0;
  if (is_empty) warn(Error("{} holds no data", path));
  const NodePtr cells = is_empty ? zeros({dtype, {0, 1}}) : chosen_columns(given, table, dtype);
  if (is_inexact(cells->dtype()) &&
      (is_integral(dtype) || (is_complex(cells->dtype()) && !is_complex(dtype))))
    throw Error("cannot read {} as {}: it has numbers of {}", path, dtype, cells->dtype());
  Value array = call("astype", {cells, dtype});
  const Index least_axes = given.count("ndmin");
  if (least_axes > 2) throw given.error("ndmin", "ndmin is 0, 1 or 2");
  if (least_axes < 2) array = call("squeeze", {array});
  if (least_axes == 1) array = call("atleast_1d", {array});
  return given.flag("unpack") ? call("transpose", {array}) : array;
}

}  // namespace

std::vector<Builtin> numpy_file_functions(Session& session) {
  return {
      {"numpy.save", "file, arr, allow_pickle=True, **options",
       "`np.save` adds `.npy` to the name. Without an import, or with options, it also takes all "
       "that `save` does.",
       "np.save('b', [1, 2]); exists('b.npy')", std::bind_front(save_npy, std::ref(session))},
      {"numpy.load", "file, mmap_mode=None, allow_pickle=False, **options",
       "`np.load` gives an array, or a dict for a .npz file. Every array streams, and pickles are "
       "refused.",
       "np.savez('b', u=[1]); np.load('b.npz').files",
       std::bind_front(load_numpy_file, std::ref(session))},
      {"savez savez_compressed", "file, *arrays, allow_pickle=True, **members",
       "Replaces a .npz file. Arrays without a keyword are `arr_0` and so on.",
       "savez('c', [1], v=[2]); list(load('c.npz'))", std::bind_front(save_npz, std::ref(session))},
      {"savetxt",
       "fname, X, fmt='%.18e', delimiter=' ', newline='\\n', header='', footer='', comments='# ', "
       "encoding=None",
       "Writes one or two axes as text, whatever the file's name, all or nothing.",
       "savetxt('t.dat', eye(2), fmt='%d'); load('t.dat')",
       std::bind_front(save_text, std::ref(session))},
      {"loadtxt",
       "fname, dtype=float, comments='#', delimiter=None, *, skiprows=0, usecols=None, "
       "unpack=False, ndmin=0, "
       "encoding=None, max_rows=None, quotechar=None",
       "Reads text in which each cell is a number, or with `dtype=str` any. Unlike `load`, it "
       "works nothing out.",
       "savetxt('u.txt', eye(2)); loadtxt('u.txt', usecols=1)",
       std::bind_front(load_text, std::ref(session))},
  };
}

}  // namespace ndc::cli
