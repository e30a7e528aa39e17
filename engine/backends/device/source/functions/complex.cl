// The functions of complex numbers. The transcendental ones work in float64, and give infinities,
// NaNs and signed zeros as Annex G of the C standard does.

[c] T $add(T x, T y) { return $make(x.re + y.re, x.im + y.im); }
[c] T $subtract(T x, T y) { return $make(x.re - y.re, x.im - y.im); }
[c] T $negative(T x) { return $make(-x.re, -x.im); }
[c] T $multiply(T x, T y) { return $make(x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re); }
[c] T $rint(T x) { return $make(rint(x.re), rint(x.im)); }

// Smith's method.
[c] T $divide(T x, T y) {
  if (y.re == 0 && y.im == 0) return $make(x.re / fabs(y.re), x.im / fabs(y.re));
  if (fabs(y.re) >= fabs(y.im)) {
    const R ratio = y.im / y.re, scale = 1 / (y.re + y.im * ratio);
    return $make((x.re + x.im * ratio) * scale, (x.im - x.re * ratio) * scale);
  }
  const R ratio = y.re / y.im, scale = 1 / (y.im + y.re * ratio);
  return $make((x.re * ratio + x.im) * scale, (x.im * ratio - x.re) * scale);
}
[c] T $reciprocal(T x) { return $divide($make(1, 0), x); }

[c] double $larger_part(T x) { return fabs(x.re) > fabs(x.im) ? fabs(x.re) : fabs(x.im); }
[c] R $absolute(T x) {
  const double larger = $larger_part(x);
  const double scale = larger > 0x1p500 ? 0x1p-600 : larger < 0x1p-500 ? 0x1p600 : 1;
  const double a = x.re * scale, b = x.im * scale;
  return $isinf(x) ? INFINITY : sqrt(a * a + b * b) * (1 / scale);
}
[c] T $sign(T x) {
  if ($isinf<R>(x.re) != $isinf<R>(x.im))
    return $isinf<R>(x.re) ? $make($sign<R>(x.re), 0) : $make(0, $sign<R>(x.im));
  const R size = $absolute(x);
  return size == 0 ? $make(0, 0) : $make(x.re / size, x.im / size);
}

[c] T $sqrt(T x) {
  const double a = x.re, b = x.im, larger = $larger_part(x);
  if ($isinf<float64>(b)) return $make(INFINITY, b);
  if (a == 0 && b == 0) return $make(0, b);
  const double root = larger > 0x1p1000 ? 0.5 : larger < 0x1p-1000 ? 0x1p54 : 1, scale = root * root;
  const double size = $absolute<complex128>($make<complex128>(a * scale, b * scale));
  const double major = sqrt((fabs(a) * scale + size) / 2) / root, minor = fabs(b) / (2 * major);
  return a >= 0 ? $make(major, copysign(minor, b)) : $make(minor, copysign(major, b));
}

// factor * exp(x), which may be finite where exp(x) is not.
[f8] T $scaled_exp(T x, T factor) {
  if (x < 700) return exp(x) * factor;
  const T root = exp(x / 4);
  return factor * root * root * root * root;
}
[c] T $exp(T x) {
  const double a = x.re, b = x.im;
  if (b == 0) return $make($exp<float64>(a), b);
  if ($isinf<float64>(a) && !$isfinite<float64>(b)) return a < 0 ? $make(0, copysign(0.0, b)) : $make(a, NAN);
  return $make($scaled_exp<float64>(a, cos(b)), $scaled_exp<float64>(a, sin(b)));
}
[c] T $exp2(T x) { return $cast<complex128,T>($exp<complex128>($make<complex128>(x.re * LN2, x.im * LN2))); }
[c] T $expm1(T x) {
  const double a = x.re, b = x.im, sine = sin(b / 2);
  return $make($expm1<float64>(a) * cos(b) - 2 * sine * sine, b == 0 ? b : $exp<float64>(a) * sin(b));
}

[c] double $log_size(T x) {
  const double larger = $larger_part(x), smaller = LESSER(fabs(x.im), fabs(x.re));
  if (larger > 0.5 && larger < 2) {
    // Near the unit circle the squares cancel against 1, so their rounding errors count.
    const double p = larger * larger, q = smaller * smaller;
    return $isnan(x) ? NAN : log1p(((p - 1) + q) + (fma(larger, larger, -p) + fma(smaller, smaller, -q))) / 2;
  }
  const double scale = larger > 0x1p1000 ? 0x1p-60 : larger < 0x1p-1000 ? 0x1p60 : 1;
  return log($absolute<complex128>($make<complex128>(x.re * scale, x.im * scale))) - log(scale);
}
[c] T $log(T x) { return $make($log_size(x), $arctan2<float64>(x.im, x.re)); }
[c] T $log2(T x) { return $make($log_size(x) * LOG2E, $arctan2<float64>(x.im, x.re) * LOG2E); }
[c] T $log10(T x) { return $make($log_size(x) * LOG10E, $arctan2<float64>(x.im, x.re) * LOG10E); }
[c] T $log1p(T x) {
  const double a = x.re, b = x.im;
  const Complex128 whole = $log<complex128>($make<complex128>(a + 1, b));
  return $make(a * a + b * b < 0.25 ? log1p(a * (2 + a) + b * b) / 2 : whole.re, whole.im);
}

[c] T $power(T x, T y) {
  if (y.re == 0 && y.im == 0) return $make(1, 0);
  if (x.re == 0 && x.im == 0) return y.re > 0 ? $make(0, 0) : $make(NAN, NAN);
  if (y.im != 0 || fabs(y.re) >= 100 || y.re != trunc(y.re)) return $exp($multiply(y, $log(x)));
  T result = x;
  bool started = false;
  for (int exponent = (int)fabs(y.re); exponent != 0; exponent /= 2, x = $square(x)) {
    if (exponent % 2 == 0) continue;
    result = started ? $multiply(result, x) : x;
    started = true;
  }
  return y.re < 0 ? $reciprocal(result) : result;
}

// factor * sinh(x) and factor * cosh(x).
[f8] T $scaled_sinh(T x, T factor) {
  return fabs(x) < 700 ? $sinh(x) * factor : copysign(1.0, x) * $scaled_exp(fabs(x), factor) / 2;
}
[f8] T $scaled_cosh(T x, T factor) { return fabs(x) < 700 ? $cosh(x) * factor : $scaled_exp(fabs(x), factor) / 2; }
[c] T $sinh(T x) {
  const double a = x.re, b = x.im;
  if (b == 0) return $make($sinh<float64>(a), b);
  if (!$isfinite<float64>(b)) return $make(a == 0 ? a : $isinf<float64>(a) ? INFINITY : NAN, NAN);
  return $make($scaled_sinh<float64>(a, cos(b)), $scaled_cosh<float64>(a, sin(b)));
}
[c] T $cosh(T x) {
  const double a = x.re, b = x.im;
  if (b == 0) return $make($cosh<float64>(a), b * copysign(1.0, a));
  if (!$isfinite<float64>(b)) return $make($isinf<float64>(a) ? INFINITY : NAN, a == 0 ? 0 : NAN);
  return $make($scaled_cosh<float64>(a, cos(b)), $scaled_sinh<float64>(a, sin(b)));
}
[c] T $tanh(T x) {
  const double a = x.re, b = x.im, cosine = cos(b), product = sin(b) * cosine;
  if (b == 0) return $make($tanh<float64>(a), b);
  if (!$isfinite<float64>(b))
    return $isinf<float64>(a) ? $make(copysign(1.0, a), copysign(0.0, b)) : $make(a == 0 ? a : NAN, NAN);
  if (fabs(a) > 300) return $make(copysign(1.0, a), 4 * product * exp(-2 * fabs(a)));
  const double sine = $sinh<float64>(a), divisor = sine * sine + cosine * cosine;
  return $make(sine * $cosh<float64>(a) / divisor, product / divisor);
}

// Exchanging the parts turns an odd hyperbolic function into its circular counterpart.
[c] T $exchanged(T x) { return $make(x.im, x.re); }
[c] T $sin(T x) { return $exchanged($sinh($exchanged(x))); }
[c] T $cos(T x) { return $cosh($make(-x.im, x.re)); }
[c] T $tan(T x) { return $exchanged($tanh($exchanged(x))); }

// Kahan's formulas, from "Branch cuts for complex elementary functions".
[c] T $arcsin(T x) {
  const double a = x.re, b = x.im;
  if ($isnan(x)) return $make(a == 0 ? a : NAN, $isinf(x) ? copysign((double)INFINITY, b) : NAN);
  if ($larger_part(x) > 0x1p30) return $make($arctan2<float64>(a, fabs(b)), copysign($log_size(x) + LN2, b));
  const Complex128 p = $sqrt<complex128>($make<complex128>(1 - a, -b));
  const Complex128 q = $sqrt<complex128>($make<complex128>(1 + a, b));
  return $make($arctan2<float64>(a, p.re * q.re - p.im * q.im), $arcsinh<float64>(p.re * q.im - p.im * q.re));
}
[c] T $arccos(T x) {
  const double a = x.re, b = x.im, height = -$arcsin(x).im;
  if ($isnan(x)) return $make(a == 0 ? PI / 2 : NAN, height);
  if ($larger_part(x) > 0x1p30) return $make($arctan2<float64>(fabs(b), a), height);
  const Complex128 p = $sqrt<complex128>($make<complex128>(1 - a, -b));
  const Complex128 q = $sqrt<complex128>($make<complex128>(1 + a, b));
  return $make(2 * $arctan2<float64>(p.re, q.re), height);
}
[c] T $arctanh(T x) {
  const double a = x.re, b = x.im, size = fabs(a);
  if ($isnan(x))
    return $make($isinf(x) || a == 0 ? copysign(0.0, a) : NAN, $isinf<float64>(b) ? copysign(PI / 2, b) : NAN);
  if ($larger_part(x) > 0x1p500) {
    const double radius = $absolute<complex128>($make<complex128>(a / 2, b / 2));
    return $make($isinf(x) ? copysign(0.0, a) : a / 4 / radius / radius, copysign(PI / 2, b));
  }
  const double real = size == 1 && fabs(b) < 0x1p-400
                          ? (LN2 - log(fabs(b))) / 2
                          : log1p(4 * size / ((1 - size) * (1 - size) + b * b)) / 4;
  return $make(copysign(real, a), $arctan2<float64>(2 * b, (1 - size) * (1 + size) - b * b) / 2);
}
[c] T $arcsinh(T x) { return $exchanged($arcsin($exchanged(x))); }
[c] T $arctan(T x) { return $exchanged($arctanh($exchanged(x))); }
[c] T $arccosh(T x) {
  const T angle = $arccos(x);
  return $make(fabs(angle.im), copysign(angle.re, x.im));
}
