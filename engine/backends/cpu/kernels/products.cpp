#include <cmath>

#include "engine/backends/cpu/kernels/fold_columns.h"

namespace ndc::cpu::NDC_ISA {
namespace {

/// `value * 2**exponent`. Partial products are merged, and without the exponent one of them could
/// overflow while another is 0, giving NaN where a product from left to right gives 0.
template <class T>
struct Scaled {
  T value;
  Index exponent;

  static double magnitude(T x) {
    if constexpr (Complex<T>) {
      return std::fmax(std::fabs(x.real()), std::fabs(x.imag()));
    } else {
      return std::fabs(x);
    }
  }

  static T times_power_of_two(T x, Index power) {
    if constexpr (Complex<T>) {
      return {std::scalbln(x.real(), power), std::scalbln(x.imag(), power)};
    } else {
      return std::scalbln(x, power);
    }
  }

  /// Brings the value near enough to 1 that the product of two such is in range.
  void normalize() {
    const double size = magnitude(value);
    if ((size > 0x1p-400 && size < 0x1p400) || size == 0 || !__builtin_isfinite(size)) return;
    const int power = std::ilogb(size);
    value = times_power_of_two(value, -power);
    exponent += power;
  }

  static Scaled of(T x) {
    Scaled scaled{x, 0};
    scaled.normalize();
    return scaled;
  }

  void multiply(const Scaled& other) {
    if constexpr (Complex<T>) {
      value = complex_product(value, other.value);
    } else {
      value *= other.value;
    }
    exponent += other.exponent;
    normalize();
  }
};

template <class T>
struct Product {
  static constexpr Index lanes = 1;  // Keeps NumPy's order within a tile.
  static constexpr Index input_size = sizeof(T);
  static constexpr Index state_size = sizeof(Scaled<T>);

  explicit Product(const Reducer& /*unused*/) {}

  static void add_rows(States states, Index seen, const std::byte* data, Index rows, Index width) {
    auto* products = plane<Scaled<T>>(states, 0);
    const T* x = elements<T>(data);
    for (Index column = 0; column < width; ++column) {
      Scaled<T> product = seen == 0 ? Scaled<T>::of(x[column]) : products[column];
      for (Index row = seen == 0 ? 1 : 0; row < rows; ++row) {
        product.multiply(Scaled<T>::of(x[row * width + column]));
      }
      products[column] = product;
    }
  }

  static void merge(States states, Index /*seen*/, States later, Index /*later_seen*/,
                    Index width) {
    for (Index column = 0; column < width; ++column) {
      plane<Scaled<T>>(states, 0)[column].multiply(plane<Scaled<T>>(later, 0)[column]);
    }
  }

  static void finish(States states, std::byte* out, Index width) {
    for (Index column = 0; column < width; ++column) {
      const auto [value, exponent] = plane<Scaled<T>>(states, 0)[column];
      elements<T>(out)[column] =
          exponent == 0 ? value : Scaled<T>::times_power_of_two(value, exponent);
    }
  }
};

}  // namespace

Reducer product_reducer(DType dtype) {
  return visit_type(Types<double, Complex128>{}, dtype, []<class T>() {
    Reducer reducer = ColumnReducer<Product<T>>::make(dtype_of<T>, 1);
    reducer.plane_itemsize = Product<T>::state_size;
    return reducer;
  });
}

}  // namespace ndc::cpu::NDC_ISA
