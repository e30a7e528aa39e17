#include "engine/interpreter/calls/migration_hints.h"

#include <algorithm>
#include <array>

#include "engine/base/warnings.h"

namespace ndc::interpreter {
namespace {

/// Names, with spaces between them, and what to write instead.
constexpr std::array alternatives = std::to_array<std::array<std::string_view, 2>>({
    {"format", "write an f-string, as in f'{x:.2f}'"},
    {"poly1d", "a polynomial is an array of coefficients; evaluate it with polyval(p, x)"},
    {"polynomial",
     "use polyfit, polyval and roots, whose coefficients run from the highest power down"},
    {"ma", "there are no masked arrays; use where=, x[mask], or NaN with nanmean and its kin"},
    {"matrix", "use a 2-D array, and @ for the matrix product"},
    {"vectorize", "write the expression on whole arrays, with where() for any branches"},
    {"testing", "write assert allclose(a, b), or assert array_equal(a, b)"},
    {"trapz", "NumPy 2 calls it trapezoid"},
    {"scipy pandas pd xarray xr",
     "only NumPy's functions are built in; help('functions') lists them"},
    {"sel", "choose by coordinate with a mask, as in x[lat=x.coord('lat') > 0]"},
    {"isel", "index by name, as in x[time=0]"},
    {"fillna", "write where(isnan(x), VALUE, x)"},
    {"dropna", "write x[~isnan(x)]"},
    {"isnull isna notnull notna", "missing numbers are NaN; use isnan(x)"},
    {"head tail", "slice it, as in x[:5] or x[-5:]"},
    {"describe", "run ndc stats FILE"},
    {"sort_values", "write t[argsort(t.COLUMN)]"},
    {"value_counts", "write unique(x, return_counts=True)"},
    {"rolling", "reduce the last axis of sliding_window_view(x, WIDTH), or use convolve"},
    {"to_numpy toarray todense", "write asarray(x)"},
    {"dim= dims=", "write axis=, which takes names too"},
    {"skipna=", "to leave NaNs out, use nanmean, nansum and their kin"},
});

}  // namespace

std::string_view alternative_to(std::string_view name) {
  for (const auto& [names, advice] : alternatives) {
    if (is_among(name, names)) return advice;
  }
  return {};
}

void warn_of_other_meaning(std::string_view method, const std::vector<Argument>& arguments,
                           std::span<const Syntax> later) {
  if (method == "groupby" && arguments.size() == 2 && !later.empty() &&
      later[0].is(SyntaxKind::attribute) &&
      is_among(later[0][0].text(), "mean sum count min max std")) {
    warn(CurrentSpan::get(), [&] {
      return Error("groupby already gives the mean of each group, and .{} reduces those",
                   later[0][0].text())
          .hint("write x.groupby(labels, '{}')", later[0][0].text());
    });
  }
}

}  // namespace ndc::interpreter
