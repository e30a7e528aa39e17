#include <algorithm>
#include <cmath>

#include "engine/algorithms/fourier/fourier.h"
#include "engine/algorithms/linalg/decompositions/decompositions.h"

#include "engine/library/scipy/signal/common.h"

namespace ndc::library::signal {
namespace {

/// The points of a symmetric window, of which there are at least two.
struct Taper {
  const Arguments& given;
  Index length;
  NodePtr offset;  ///< From the middle, in samples.
  NodePtr radius;  ///< 0 in the middle, and 1 at the ends.
};

/// A periodic window is a symmetric one without its last point.
template <class Formula>
auto tapered(const Formula& formula) {
  return [formula = std::decay_t<Formula>(formula)](const Arguments& given) -> Value {
    const Index wanted = given.real("M") == 0 ? 0 : whole_argument(given, "M");
    if (wanted <= 1) return full({DType::float64, {wanted}}, 1.0);
    const Index length = to_index(integer(Int128{wanted} + (given.flag("sym") ? 0 : 1)));
    const double middle = static_cast<double>(length - 1) / 2;
    const NodePtr offset = counting(length) - middle;
    return slice_along(formula(Taper{given, length, offset, each("absolute", offset) / middle}), 0,
                       0, wanted);
  };
}

NodePtr cosine_series(const NodePtr& weights, const NodePtr& harmonics, const NodePtr& angles) {
  return reduce_sum(weights * each("cos", expand_dims(angles, 1) * harmonics), along(1));
}

NodePtr cosine_series(const Taper& taper, const NodePtr& weights) {
  return cosine_series(weights, counting(weights->size()), pi * taper.radius);
}

auto cosine_sum(const std::vector<double>& weights) {
  return tapered([=](const Taper& taper) { return cosine_series(taper, real_vector(weights)); });
}

NodePtr tukey(const Taper& taper) {
  const double alpha = std::min(taper.given.real("alpha"), 1.0);
  if (alpha <= 0) return full(taper.radius->type(), 1.0);
  return 0.5 + 0.5 * each("cos", pi / alpha * each("maximum", taper.radius - (1 - alpha), 0));
}

NodePtr parzen(const Taper& taper) {
  const NodePtr r = 2 * each("absolute", taper.offset) / taper.length;
  return where(less_equal(taper.radius, 0.5), 1 - 6 * r * r * (1 - r), 2 * each("power", 1 - r, 3));
}

NodePtr exponential(const Taper& taper) {
  const Arguments& given = taper.given;
  if (given.has("center") && given.flag("sym"))
    throw given.error("center", "a symmetric window cannot be given a center")
        .hint("add sym=False");
  const NodePtr offset =
      given.has("center") ? counting(taper.length) - given.real("center") : taper.offset;
  return each("exp", -each("absolute", offset) / given.real("tau"));
}

/// Its transform is a Chebyshev polynomial, which is sampled here and transformed back.
NodePtr dolph_chebyshev(const Taper& taper) {
  const auto order = static_cast<double>(taper.length - 1);
  const double stretch =
      std::cosh(std::acosh(std::pow(10, std::fabs(taper.given.real("at")) / 20)) / order);
  const NodePtr angle = pi * counting(taper.length) / taper.length;
  const NodePtr x = cast(stretch * each("cos", angle), DType::complex128);
  const NodePtr response = each("real", each("cos", order * each("arccos", x)));
  const NodePtr delay = complex_from(each("cos", order * angle), each("sin", order * angle));
  const NodePtr window = each("real", fourier_transform(response * delay, {}));
  return window / reduce_max(window, {});
}

NodePtr kaiser_of_length(const Taper& taper, Index length) {
  return array_from("kaiser", {{{}, integer(length)}, {{}, Number(taper.given.real("beta"))}});
}

NodePtr kaiser_bessel_derived(const Taper& taper) {
  if (!taper.given.flag("sym") || taper.length % 2 == 1)
    throw Error("a Kaiser-Bessel derived window must be symmetric, and of even length");
  const NodePtr totals =
      array_from("cumsum", {{{}, kaiser_of_length(taper, taper.length / 2 + 1)}});
  const NodePtr half = each("sqrt", slice_along(totals, 0, 0, -1) / slice_along(totals, 0, -1));
  return concatenate({half, reversed_along(half, 0)}, 0);
}

/// A cosine series, whose transform has its first `nbar - 1` zeros moved to level the side lobes.
NodePtr taylor(const Taper& taper) {
  constexpr Index most_lobes = 10000;
  const Index lobes = positive_argument(taper.given, "nbar");
  if (lobes > most_lobes)
    throw taper.given.error("nbar", "nbar is {}, past the limit of {}", lobes, most_lobes);
  const double level = std::pow(std::acosh(std::pow(10, taper.given.real("sll") / 20)) / pi, 2);
  const auto last = static_cast<double>(lobes);
  const NodePtr harmonics = counting(lobes - 1) + 1;
  const NodePtr zeros =
      (level + each("square", harmonics - 0.5)) * (last * last / (level + std::pow(last - 0.5, 2)));
  const NodePtr squares = expand_dims(harmonics * harmonics, 1);
  const NodePtr unmoved = 1 - squares / (harmonics * harmonics);
  const NodePtr weights = (harmonics % 2 * 2 - 1) *
                          reduce_prod((1 - squares / zeros) / where(unmoved, unmoved, 1), along(1));
  const NodePtr window =
      1 + cosine_series(weights, harmonics, 2 * pi * taper.offset / taper.length);
  return taper.given.flag("norm") ? window / (1 + reduce_sum(weights, {})) : window;
}

/// The first discrete prolate spheroidal sequence: an eigenvector of Slepian's tridiagonal matrix.
NodePtr slepian(const Taper& taper) {
  const double product = taper.given.real("NW");
  if (!(product > 0 && product < taper.given.real("M") / 2))
    throw taper.given.error("NW", "NW must be between 0 and half of M");
  const auto length = static_cast<double>(taper.length);
  const NodePtr columns = counting(taper.length);
  const NodePtr rows = expand_dims(columns, 1);
  const NodePtr matrix = where(equal(rows, columns),
                               each("square", taper.offset) * std::cos(2 * pi * product / length),
                               where(equal(rows, columns + 1), rows * (length - rows) / 2, 0));
  const NodePtr window =
      each("absolute", subscript_axis(hermitian_eigensystem(matrix, true)[1], 1, -1));
  // With no point in the middle, the highest falls a little short of 1.
  return window / reduce_max(window, {}) /
         (taper.length % 2 == 0 ? 1 + product / (length * length) : 1);
}

/// Each window's name, and then the others that `get_window` takes for it.
constexpr std::array window_aliases =
    std::to_array<std::string_view>({"barthann brthan bth",
                                     "bartlett bart brt",
                                     "blackman black blk",
                                     "blackmanharris blackharr bkh",
                                     "bohman bman bmn",
                                     "boxcar box ones rect rectangular",
                                     "chebwin cheb",
                                     "cosine halfcosine",
                                     "dpss",
                                     "exponential poisson",
                                     "flattop flat flt",
                                     "gaussian gauss gss",
                                     "general_cosine",
                                     "general_gaussian general_gauss ggs",
                                     "general_hamming",
                                     "hamming hamm ham",
                                     "hann han",
                                     "kaiser ksr",
                                     "kaiser_bessel_derived kbd",
                                     "lanczos sinc",
                                     "nuttall nutl nut",
                                     "parzen parz par",
                                     "taylor taylorwin",
                                     "triang triangle tri",
                                     "tukey tuk"});

}  // namespace

NodePtr window_of(const Value& description, Index length, bool is_symmetric) {
  if (!is_tuple(description) && !description.is<std::string>())
    return window_of(tuple_of({std::string("kaiser"), Number(to_real(description))}), length,
                     is_symmetric);
  const std::span<const Value> items = tuple_items(description);
  if (items.empty()) throw Error("a window needs a name");
  std::string name = to_string(items[0]);
  for (const std::string_view suffix : {"_symmetric", "_periodic"}) {
    if (!name.ends_with(suffix)) continue;
    is_symmetric = suffix == "_symmetric";
    name.resize(name.size() - suffix.size());
  }
  std::ranges::replace(name, ' ', '_');
  std::vector<Argument> arguments{{{}, integer(length)}};
  for (const Value& item : items.subspan(1)) arguments.push_back({{}, item});
  arguments.push_back({"sym", boolean(is_symmetric)});
  Strings known;
  for (const std::string_view aliases : window_aliases) {
    const std::vector<std::string_view> names = split_text(aliases);
    known.emplace_back(names[0]);
    if (std::ranges::count(names, name) > 0)
      return array_from("signal.windows." + known.back(), arguments);
  }
  throw Error("there is no window '{}'", name)
      .hint("the windows are {}", joined(known))
      .uncatchable();
}

Builtins window_functions() {
  constexpr std::string_view plain = "M, sym=True";
  return {
      {"signal.get_window", "window, Nx, fftbins=True",
       "One of `signal.windows`, by its name or by a tuple of that and its arguments. With "
       "`fftbins` it is periodic.",
       "signal.get_window('hann', 4)",
       [](const Arguments& given) {
         const Index length = positive_argument(given, "Nx");
         return given.get("window", [&](const Value& window) {
           return window_of(window, length, !given.flag("fftbins"));
         });
       }},
      {"signal.windows.boxcar", plain, "Ones.", "signal.windows.boxcar(3)", cosine_sum({1})},
      {"signal.windows.hann", plain, "The Hann window. Without `sym`, any window is periodic.",
       "signal.windows.hann(5)", cosine_sum({0.5, 0.5})},
      {"signal.windows.hamming", plain, "The Hamming window.", "signal.windows.hamming(3)",
       cosine_sum({0.54, 0.46})},
      {"signal.windows.blackman", plain, "The Blackman window.", "signal.windows.blackman(5)[1:4]",
       cosine_sum({0.42, 0.5, 0.08})},
      {"signal.windows.blackmanharris", plain, "The four-term Blackman-Harris window.",
       "signal.windows.blackmanharris(5)[1:4]", cosine_sum({0.35875, 0.48829, 0.14128, 0.01168})},
      {"signal.windows.nuttall", plain, "Nuttall's four-term window.",
       "signal.windows.nuttall(5)[1:4]", cosine_sum({0.3635819, 0.4891775, 0.1365995, 0.0106411})},
      {"signal.windows.flattop", plain, "A window for measuring amplitudes.",
       "signal.windows.flattop(5)[1:4]",
       cosine_sum({0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368})},
      {"signal.windows.general_cosine", "M, a, sym=True", "A sum of cosines with weights `a`.",
       "signal.windows.general_cosine(3, [0.75, 0.25])",
       tapered([](const Taper& taper) { return cosine_series(taper, taper.given.vector("a")); })},
      {"signal.windows.general_hamming", "M, alpha, sym=True",
       "A raised cosine whose mean is `alpha`.", "signal.windows.general_hamming(3, 0.75)",
       tapered([](const Taper& taper) {
         return cosine_series(
             taper, real_vector({taper.given.real("alpha"), 1 - taper.given.real("alpha")}));
       })},
      {"signal.windows.bartlett", plain, "A triangle with zeros at its ends.",
       "signal.windows.bartlett(5)", tapered([](const Taper& taper) { return 1 - taper.radius; })},
      {"signal.windows.triang", plain, "A triangle without zeros at its ends.",
       "signal.windows.triang(3)", tapered([](const Taper& taper) {
         return 1 - each("absolute", taper.offset) / ceil_div(taper.length, 2);
       })},
      {"signal.windows.barthann", plain, "The Bartlett-Hann window.",
       "signal.windows.barthann(5)[1:4]", tapered([](const Taper& taper) {
         return cosine_series(taper, real_vector({0.62, 0.38})) - 0.24 * taper.radius;
       })},
      {"signal.windows.bohman", plain, "The Bohman window.", "signal.windows.bohman(5)",
       tapered([](const Taper& taper) {
         return (1 - taper.radius) * each("cos", pi * taper.radius) +
                each("sin", pi * (1 - taper.radius)) / pi;
       })},
      {"signal.windows.parzen", plain, "The Parzen window.", "signal.windows.parzen(4)",
       tapered(parzen)},
      {"signal.windows.cosine", plain, "Half a period of a sine.", "signal.windows.cosine(3)",
       tapered([](const Taper& taper) { return each("cos", pi * taper.offset / taper.length); })},
      {"signal.windows.lanczos", "M, *, sym=True", "The main lobe of `sinc`.",
       "signal.windows.lanczos(5)[1:4]", tapered([](const Taper& taper) {
         return array_from("sinc", {{{}, taper.radius}});
       })},
      {"signal.windows.tukey", "M, alpha=0.5, sym=True",
       "Ones, with a fraction `alpha` tapered by a cosine.", "signal.windows.tukey(5)",
       tapered(tukey)},
      {"signal.windows.kaiser", "M, beta, sym=True", "The Kaiser window.",
       "signal.windows.kaiser(3, 2)",
       tapered([](const Taper& taper) { return kaiser_of_length(taper, taper.length); })},
      {"signal.windows.gaussian", "M, std, sym=True", "A Gaussian, with `std` in samples.",
       "signal.windows.gaussian(3, 1)", tapered([](const Taper& taper) {
         return each("exp", -0.5 * each("square", taper.offset / taper.given.real("std")));
       })},
      {"signal.windows.general_gaussian", "M, p, sig, sym=True",
       "A Gaussian whose exponent is `2 * p`.", "signal.windows.general_gaussian(3, 2, 2)",
       tapered([](const Taper& taper) {
         return each("exp",
                     -0.5 * each("power", each("absolute", taper.offset / taper.given.real("sig")),
                                 2 * taper.given.real("p")));
       })},
      {"signal.windows.exponential", "M, center=None, tau=1.0, sym=True",
       "A decay to both sides of `center`.", "signal.windows.exponential(3)", tapered(exponential)},
      {"signal.windows.chebwin", "M, at, sym=True",
       "The Dolph-Chebyshev window, with side lobes `at` decibels down.",
       "signal.windows.chebwin(4, 60).round(4)", tapered(dolph_chebyshev)},
      {"signal.windows.taylor", "M, nbar=4, sll=30, norm=True, sym=True",
       "The Taylor window, with `nbar` side lobes about `sll` decibels down.",
       "signal.windows.taylor(3).round(4)", tapered(taylor)},
      {"signal.windows.kaiser_bessel_derived", "M, beta, *, sym=True",
       "The window of the modified discrete cosine transform.",
       "signal.windows.kaiser_bessel_derived(4, 2).round(4)", tapered(kaiser_bessel_derived)},
      {"signal.windows.dpss", "M, NW, *, sym=True",
       "The first Slepian window, whose energy is most concentrated within `NW` frequency bins.",
       "signal.windows.dpss(5, 1).round(4)", tapered(slepian)},
  };
}

}  // namespace ndc::library::signal
