// The functions of real floats.

[f] T $add(T x, T y) { return x + y; }
[f] T $subtract(T x, T y) { return x - y; }
[f] T $multiply(T x, T y) { return x * y; }
[f] T $divide(T x, T y) { return x / y; }
[f] T $reciprocal(T x) { return 1 / x; }
[f] T $sqrt(T x) { return sqrt(x); }
[f] T $negative(T x) { return -x; }
[f] T $absolute(T x) { return fabs(x); }
[f] T $fabs(T x) { return fabs(x); }
[f] T $copysign(T x, T y) { return copysign(x, y); }
[f] Bool $signbit(T x) { return $bits(x) >> (BITS - 1); }
[f] T $sign(T x) { return x != x ? x : (T)((x > 0) - (x < 0)); }
[f] T $heaviside(T x, T y) { return x != x ? x : x == 0 ? y : (T)(x > 0); }
[f] T $floor(T x) { return floor(x); }
[f] T $ceil(T x) { return ceil(x); }
[f] T $trunc(T x) { return trunc(x); }
[f] T $rint(T x) { return rint(x); }
[f] T $modf(T x) { return copysign($isinf(x) ? 0 : x - trunc(x), x); }
[f] T $deg2rad(T x) { return x * (PI / 180); }
[f] T $rad2deg(T x) { return x * (180 / PI); }

[f] T $fmod(T x, T y) { return fmod(x, y); }
[f] T $remainder(T x, T y) {
  const T rest = $fmod(x, y);
  return y == 0 ? rest : rest == 0 ? copysign((T)0, y) : (y < 0) != (rest < 0) ? rest + y : rest;
}
[f] T $floor_divide(T x, T y) {
  if (y == 0) return x / y;
  const T rest = $fmod(x, y);
  const T quotient = (x - rest) / y - (rest != 0 && (y < 0) != (rest < 0));
  if (quotient == 0) return copysign((T)0, x / y);
  const T whole = floor(quotient);
  return quotient - whole > 0.5f ? whole + 1 : whole;
}

[f > i4] S $frexp(T x) {
  int exponent = 0;
  if ($isfinite(x)) frexp(x, &exponent);
  return exponent;
}
[f] T $frexp(T x) {
  int exponent;
  return frexp(x, &exponent);
}
[f] T $ldexp(T x, Int64 y) { return ldexp(x, (int)(y < -9999 ? -9999 : LESSER(y, 9999))); }
[f] T $nextafter(T x, T y) { return nextafter(x, y); }
[f2] T $nextafter(T x, T y) {
  const float from = from_half(x), to = from_half(y);
  if (to != to || from == to) return y;
  if (from != from) return x;
  return from == 0 ? (y & 0x8000) | 1 : x + ((from < to) == (from > 0) ? 1 : -1);
}
[f] T $spacing(T x) { return $nextafter(x, x < 0 ? -INFINITY : INFINITY) - x; }
[f2] T $spacing(T x) {
  return to_half($isinf<float32>(from_half(x)) ? NAN : from_half($nextafter(x, 0x7c00)) - from_half(x));
}

// In float64, so that a float32 power that can be exact is.
[f] T $power(T x, T y) { return pow((double)x, (double)y); }
[f] T $exp(T x) { return exp(x); }
[f] T $exp2(T x) { return exp2(x); }
[f] T $expm1(T x) { return expm1(x); }
[f] T $log(T x) { return log(x); }
[f] T $log2(T x) { return log2(x); }
[f] T $log10(T x) { return log10(x); }
[f] T $log1p(T x) { return log1p(x); }
[f] T $cbrt(T x) { return cbrt(x); }
[f] T $logaddexp(T x, T y) { return (x > y ? x : y) + log1p(exp(x == y ? 0 : -fabs((double)x - y))); }
[f] T $logaddexp2(T x, T y) {
  return (x > y ? x : y) + log1p(exp2(x == y ? 0 : -fabs((double)x - y))) * LOG2E;
}

[f] T $sin(T x) { return sin(x); }
[f] T $cos(T x) { return cos(x); }
[f] T $tan(T x) { return tan(x); }
[f] T $arcsin(T x) { return asin(x); }
[f] T $arccos(T x) { return acos(x); }
[f] T $arctan(T x) { return atan(x); }
[f] T $arctan2(T x, T y) { return atan2(x, y); }
// CUDA's rounding error would take the largest float to infinity.
[f] T $hypot(T x, T y) {
  const T a = fabs(x), b = fabs(y);
  return a < b * 0x1p-30f ? b : b < a * 0x1p-30f ? a : hypot(x, y);
}
[f] T $sinh(T x) { return sinh(x); }
[f] T $cosh(T x) { return cosh(x); }
[f] T $tanh(T x) { return tanh(x); }
[f] T $arcsinh(T x) { return asinh(x); }
[f] T $arccosh(T x) { return acosh(x); }
[f] T $arctanh(T x) { return atanh(x); }

[f] T $erf(T x) { return erf(x); }
[f] T $erfc(T x) { return erfc(x); }
[f] T $gamma(T x) { return tgamma((double)x); }
[f] T $lgamma(T x) { return lgamma((double)x); }

// The power series, and the asymptotic one where its terms fall below a rounding error.
[f] T $i0(T signed_x) {
  const double x = fabs(signed_x);
  double sum = 1, term = 1;
  for (int k = 1; term > sum * 0x1p-56; ++k) {
    term *= x < 20 ? x * x / (4 * k * k) : (2 * k - 1) * (2 * k - 1) / (8 * k * x);
    sum += term;
  }
  return x < 20 ? sum : x > 714 ? INFINITY : exp(x / 2) * (sum / sqrt(2 * PI * x)) * exp(x / 2);
}
