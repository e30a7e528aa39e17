#include "engine/interpreter/calls/migration_hints.h"

#include <algorithm>
#include <array>

#include "engine/base/text.h"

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
    {"scipy pandas pd", "that library is not built in; help('functions') lists what is"},
    {"loc iloc", "write x.sel(DIM=LABEL) or x.isel(DIM=POSITION), or index a table with a mask"},
    {"transform", "group a column, as in g = t.qty.groupby(t.region); g - g.mean()"},
    {"describe", "run ndc stats FILE"},
    {"sort_values", "write t.sortby('COLUMN')"},
    {"value_counts", "write unique(x, return_counts=True)"},
    {"toarray todense", "write asarray(x)"},
    {"dim= dims=", "write axis=, which takes names too"},
});

}  // namespace

std::string_view alternative_to(std::string_view name) {
  for (const auto& [names, advice] : alternatives) {
    if (is_among(name, names)) return advice;
  }
  return {};
}

}  // namespace ndc::interpreter
