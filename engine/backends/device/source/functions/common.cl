// Comparisons, and what is alike for most dtypes.

[c] Bool $isnan(T x) { return x.re != x.re || x.im != x.im; }
[*] Bool $isnan(T x) { return x != x; }
[c] Bool $isinf(T x) { return $isinf<R>(x.re) || $isinf<R>(x.im); }
[f] Bool $isinf(T x) { return fabs(x) == INFINITY; }
[*] Bool $isinf(T x) { return 0; }
[*] Bool $isfinite(T x) { return !$isnan(x) && !$isinf(x); }

[c] Bool $equal(T x, T y) { return x.re == y.re && x.im == y.im; }
[i8 > u8] Bool $equal(T x, S y) { return x >= 0 && (S)x == y; }
[u8 > i8] Bool $equal(T x, S y) { return y >= 0 && x == (T)y; }
[*] Bool $equal(T x, T y) { return x == y; }
[c] Bool $less(T x, T y) {
  return !$isnan(x) && !$isnan(y) && (x.re < y.re || (x.re == y.re && x.im < y.im));
}
[i8 > u8] Bool $less(T x, S y) { return x < 0 || (S)x < y; }
[u8 > i8] Bool $less(T x, S y) { return y > 0 && x < (T)y; }
[*] Bool $less(T x, T y) { return x < y; }
[*] Bool $not_equal(T x, S y) { return !$equal<T,S>(x, y); }
[*] Bool $less_equal(T x, S y) { return $less<T,S>(x, y) | $equal<T,S>(x, y); }
[*] Bool $greater(T x, S y) { return $less<S,T>(y, x); }
[*] Bool $greater_equal(T x, S y) { return $less_equal<S,T>(y, x); }

[*] T $maximum(T x, T y) { return $less(y, x) | $isnan(x) ? x : y; }
[*] T $minimum(T x, T y) { return $less(x, y) | $isnan(x) ? x : y; }
[*] T $fmax(T x, T y) { return $isnan(y) ? x : $isnan(x) ? y : $maximum(x, y); }
[*] T $fmin(T x, T y) { return $isnan(y) ? x : $isnan(x) ? y : $minimum(x, y); }
[*] S $where(Bool condition, S x, S y) { return condition ? x : y; }

[*] T $positive(T x) { return x; }
[*] T $square(T x) { return $multiply(x, x); }
[*] T $divmod(T x, T y) { return $floor_divide(x, y); }
[*] T $float_power(T x, T y) { return $power(x, y); }
[c] R $real(T x) { return x.re; }
[*] T $real(T x) { return x; }
[c] R $imag(T x) { return x.im; }
[*] T $imag(T x) { return 0; }
[c] T $conjugate(T x) { return $make(x.re, -x.im); }
[*] T $conjugate(T x) { return x; }
[f4] Complex64 $complex_from_parts(T x, T y) { return $make<complex64>(x, y); }
[f8] Complex128 $complex_from_parts(T x, T y) { return $make<complex128>(x, y); }
