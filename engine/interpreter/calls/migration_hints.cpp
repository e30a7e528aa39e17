#include "engine/interpreter/calls/migration_hints.h"

#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/base/warnings.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/datasets/tables.h"
#include "engine/interpreter/values/groups.h"

namespace ndc::interpreter {
namespace {

/// Names, with spaces between them, and what to write instead. `.NAME` is also advice for a group
/// that lacks such a member, and `table.NAME` is for a call that fails on a table. A keyword is
/// `KEYWORD=`, or `NAME.KEYWORD=` for one function, or `KEYWORD=PARAMETER` for those that have
/// that.
constexpr std::array alternatives = std::to_array<std::array<std::string_view, 2>>({
    {"set frozenset", "ndc has no sets; write a list, or use unique, isin and union1d"},
    {"yield", "ndc has no generators with 'yield'; append the items to a list, and return that"},
    {"open json pickle csv", "ndc has no file objects; use load and save, or loadtxt and savetxt"},
    {"genfromtxt read_csv", "load reads a table with gaps, a header or text"},
    {"h5py netCDF4 zarr tifffile", "load reads such files, and save writes them"},
    {"astropy", "load and save take FITS files, and sigma_clip is built in"},
    {"mask filled compressed", "ndc has no masked arrays; NaN marks gaps, for isnan and nanmean"},
    {"matplotlib pyplot plt",
     "plot, hist and show draw pictures, and save writes them as PNG or SVG"},
    {"sys argparse input",
     "parameters come as NAME=VALUE on the command line, and exit ends a script"},
    {"pathlib Path", "a path is a string: use os.path and glob"},
    {"typing __future__", "annotations are ignored, so leave this out"},
    {"collections defaultdict Counter", "use a dict, with get or setdefault"},
    {"copy deepcopy", "x.copy() copies an array, a list or a dict"},
    {"time timeit", "--profile times a run, and :time an entry in the REPL"},
    {"warnings", "-q hides warnings, and --strict makes them errors"},
    {"eval exec getattr setattr hasattr globals locals super",
     "ndc has no classes and no reflection; isinstance tells values apart"},
    {"printoptions array2string", "use set_printoptions, or a format such as f'{x:.2f}'"},
    {"ndindex ndenumerate nditer", "write a loop over range for each axis, or use indices(shape)"},
    {"walk scandir", "write glob.glob('FOLDER/**', recursive=True)"},
    {"mkdir", "write os.makedirs"},
    {"csr_matrix csc_matrix coo_matrix", "write csr_array, whose product is @"},
    {"apply_ufunc pipe", "call the function on the array: ufuncs keep its names"},
    {"__file__ __version__",
     "ndc --version gives the version, and include finds other scripts beside this one"},
    {"label=", "a legend shows the columns of a table, as in table(a=y, b=z).plot()"},
    {"xlim= ylim= extent=", "slice the data, or give it coordinates with named(x, NAMES, ..)"},
    {"poly1d", "a polynomial is an array of coefficients; evaluate it with polyval(p, x)"},
    {"polynomial",
     "use polyfit, polyval and roots, whose coefficients run from the highest power down"},
    {"ma", "there are no masked arrays; use where=, x[mask], or NaN with nanmean and its kin"},
    {"matrix", "use a 2-D array, and @ for the matrix product"},
    {"vectorize", "write the expression on whole arrays, with where() for any branches"},
    {"testing assert_allclose assert_array_equal",
     "write assert allclose(a, b, rtol=1e-7, atol=0, equal_nan=True), or assert array_equal(a, b, "
     "equal_nan=True)"},
    {"trapz", "NumPy 2 calls it trapezoid"},
    {"pandas pd", "load gives a table, which has groupby and sortby"},
    {".loc .iloc",
     "write x.sel(DIM=LABEL) or x.isel(DIM=POSITION); for a table, t[2:5] or t[t.qty > 3]"},
    {".join table.merge",
     "tables have no join on a key; look a column up, as in t.v = named(u.v, 'k', "
     "k=u.k).sel(k=t.k)"},
    {".columns", "write t.keys()"},
    {".dtypes", "write {name: t[name].dtype for name in t.keys()}, or run ndc info FILE"},
    {"drop", "write x.drop_vars('NAME'), or choose rows, as in t[t.qty > 3]"},
    {"query", "index with a condition, as in t[t.qty > 3 and t.region == 'north']"},
    {"nlargest nsmallest",
     "write t.sortby('COLUMN').head(N), with ascending=False for the largest; dropna removes NaN "
     "first"},
    {"to_csv", "write save('FILE.csv', t), or add -o FILE.csv"},
    {"table.drop_duplicates",
     "for the first row of each key, write t[sort(unique(t.KEY, return_index=True)[1])]"},
    {"table.equals",
     "compare each column, as in all(t[name].equals(u[name]) for name in t.keys()), or run ndc "
     "diff"},
    {".header", "a header's keywords are attributes, as in x.attrs['EXPTIME']"},
    {"to", "write x.astype(DTYPE); --device chooses a GPU"},
    {"numel nelement", "write x.size"},
    {"safetensors load_file save_file safe_open",
     "load reads a safetensors file as a group, and save writes one"},
    {"torch",
     "tensors are NumPy's arrays here; load reads safetensors, but no pickles such as .pt"},
    {"skimage threshold_otsu",
     "use ndimage; docs/guides/imaging.md computes Otsu's threshold from a histogram"},
    {"sigma_clipped_stats", "write c = sigma_clip(x); nanmean(c), nanmedian(c), nanstd(c)"},
    {"mad_std", "write stats.median_abs_deviation(x, axis=None, scale='normal')"},
    {"polyfit.dim=",
     "this is NumPy's polyfit(x, y, deg); the slope along a dimension is xr.cov(t, y, DIM) / "
     "t.var(DIM, ddof=1), if y has no gaps"},
    {"transform", "group a column, as in g = t.qty.groupby(t.region); g - g.mean()"},
    {"describe", "run ndc stats FILE"},
    {"sort_values", "write t.sortby('COLUMN')"},
    {"value_counts", "write unique(x, return_counts=True)"},
    {"toarray todense", "write asarray(x)"},
    {"dim=axis dims=axis", "write axis=, which takes names too"},
});

/// Names from other languages, and the function that means the same.
constexpr std::array synonyms = std::to_array<std::array<std::string_view, 2>>({
    {"avg", "mean"},
    {"sd stdev stddev", "std"},
    {"variance", "var"},
    {"length lenght", "len"},
    {"ln", "log"},
    {"product", "prod"},
    {"ceiling", "ceil"},
    {"clamp", "clip"},
    {"magnitude modulus", "abs"},
    {"cat", "concatenate"},
    {"distinct uniq", "unique"},
    {"order", "argsort"},
    {"unsqueeze", "expand_dims"},
    {"permute", "transpose"},
    {"repmat", "tile"},
    {"seq", "arange"},
    {"ifelse", "where"},
    {"inverse", "linalg.inv"},
    {"determinant", "linalg.det"},
    {"eigenvalues", "linalg.eigvals"},
    {"correlation", "corrcoef"},
    {"covariance", "cov"},
    {"interpolate", "interp"},
    {"derivative", "gradient"},
    {"read imread", "load"},
    {"write imwrite", "save"},
    {"imshow", "show"},
    {"push", "append"},
    {"true", "True"},
    {"false", "False"},
    {"null none", "None"},
});

/// The first few whose help has the word.
Strings functions_about(std::string_view word) {
  constexpr std::size_t most = 3;
  const std::string wanted = formatted(" {}", lower_case(word));
  Strings names;
  for (const Family& family : builtin_families()) {
    for (const Builtin& function : family.functions()) {
      const std::string help = formatted(" {} ", lower_case(function.help));
      const std::size_t at = help.find(wanted);
      if (at != help.npos && names.size() < most &&
          help.find_first_of(" ,.:;s", at + wanted.size()) == at + wanted.size())
        names.emplace_back(names_of(function)[0]);
    }
  }
  return names;
}

/// Gives the error the advice for the first key that has any.
bool hint_alternative(Error& error, const Strings& keys) {
  for (const std::string& key : keys) {
    if (alternative_to(key).empty()) continue;
    error.hint("{}", alternative_to(key));
    return true;
  }
  return false;
}

}  // namespace

std::string_view alternative_to(std::string_view name) {
  for (const auto& [names, advice] : alternatives) {
    if (is_among(name, names)) return advice;
  }
  return {};
}

void suggest_name(Error& error, std::string_view name, const std::vector<std::string>& known) {
  const std::string_view last = unqualified_name(name);
  const std::string ending = formatted(".{}", last);
  if (hint_alternative(error, {std::string(last), ending})) return;
  const auto* const synonym =
      std::ranges::find_if(synonyms, [&](const auto& row) { return is_among(last, row[0]); });
  // `inv` is far from `linalg.inv` in letters, and is surely what was meant.
  const auto member = std::ranges::find_if(known, [&](const std::string& other) {
    return other != name && (other == last || other.ends_with(ending));
  });
  if (synonym != synonyms.end() || member != known.end()) {
    error.hint("did you mean '{}'?",
               synonym != synonyms.end() ? (*synonym)[1] : std::string_view(*member));
    return;
  }
  error.suggest(name, known);
  constexpr std::size_t shortest_search_term = 5;
  if (!error.hint_text().empty() || last.size() < shortest_search_term) return;
  if (const Strings related = functions_about(last); !related.empty())
    error.hint("the help of these speaks of it: {}", joined(related));
}

void suggest_keyword(Error& error, std::string_view function, std::string_view keyword,
                     const Strings& parameters) {
  error.suggest(keyword, parameters);
  Strings keys{formatted("{}.{}=", function, keyword), formatted("{}=", keyword)};
  for (const std::string& parameter : parameters)
    keys.push_back(formatted("{}={}", keyword, parameter));
  hint_alternative(error, keys);
}

void suggest_for_member(Error& error, std::string_view name) {
  hint_alternative(error, {formatted(".{}", name)});
}

void suggest_for_call(Error& error, const Builtin& function, const std::vector<Argument>& given) {
  if (!given.empty() && table_value(given[0].value))
    hint_alternative(error, {formatted("table.{}", function.name)});
}

void warn_of_other_axis_in_pandas(const Builtin& function, const std::vector<Argument>& given) {
  const GroupPtr table =
      function.method != Method::passthrough && !given.empty() && given[0].is_receiver
          ? table_value(given[0].value)
          : nullptr;
  if (!table || table->rows().value().empty() ||
      (!key_columns(*table).empty() && value_columns(table).size() < 2))
    return;
  const Arguments arguments(function, given);
  if (arguments.has("rowvar") && arguments.find("rowvar") == nullptr) {
    return warn(CurrentSpan::get(), [&] {
      return Error("{} takes each row for a variable, where pandas would take each column",
                   function.name)
          .hint("say which is meant with rowvar=");
    });
  }
  const bool has_axis = function.method == Method::reduce || function.method == Method::accumulate;
  const Value& axis = arguments.axis_value();
  if (!has_axis || arguments.find("axis") != nullptr) return;
  if (axis.is<Number>() && to_index(axis) == -1) {
    return warn(CurrentSpan::get(), [&] {
      return Error("{} runs along each row, where pandas would run down each column", function.name)
          .hint("say which is meant with axis=");
    });
  }
  if (!axis.is<None>() || table->names().size() < 2) return;
  warn(CurrentSpan::get(), [&] {
    return Error("{} takes all the columns together, where pandas would take each", function.name)
        .hint("for each column, add axis=0; to say that this is meant, axis=None");
  });
}

}  // namespace ndc::interpreter
