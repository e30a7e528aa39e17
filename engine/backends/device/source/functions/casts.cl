// Casts from T to S, and the bits of an element.

[f4] U $bits(T x) { return as_uint(x); }
[f8] U $bits(T x) { return as_ulong(x); }
[f4] T $from_bits(Uint64 x) { return as_float((Uint32)x); }
[f8] T $from_bits(Uint64 x) { return as_double(x); }
[c] T $from_bits(Uint64 re, Uint64 im) { return $make($from_bits<R>(re), $from_bits<R>(im)); }
[*] T $from_bits(Uint64 x) { return (T)x; }

[c] T $make(R re, R im) {
  T z = {re, im};
  return z;
}

[f2 > f2] S $cast(T x) { return x; }
// CUDA's conversions drop the sign of a NaN.
[f2 > f4] S $cast(T x) { return as_float((as_uint(from_half(x)) & 0x7fffffff) | (Uint32)(x >> 15) << 31); }
[f4 > f2] S $cast(T x) { return (to_half(x) & 0x7fff) | (as_uint(x) >> 31 << 15); }
[f2 > *] S $cast(T x) { return $cast<float32,S>($cast<T,float32>(x)); }
[c > b] S $cast(T x) { return x.re != 0 || x.im != 0; }
[c > c] S $cast(T x) { return $make<S>(x.re, x.im); }
[c > *] S $cast(T x) { return $cast<R,S>(x.re); }
[* > b] S $cast(T x) { return x != 0; }
[* > c] S $cast(T x) { return $make<S>(x, 0); }
// Rounding to nearest twice can land on a tie that x is not on. Rounding to odd first cannot.
[f8 > f2] S $cast(T x) {
  const Uint64 bits = $bits(x), dropped = 0x1fffffff;
  return $cast<float32,S>((float)$from_bits((bits | ((bits & dropped) + dropped)) & ~dropped));
}
[* > f2] S $cast(T x) { return $cast<float32,S>((float)x); }
// Out of range, these give what x86 does.
[f > u8] S $cast(T x) {
  const T top = 0x1p63f;
  return x >= top ? (S)$cast<T,int64>(x - top) ^ (S)1 << 63 : (S)$cast<T,int64>(x);
}
[f > i8 u4] S $cast(T x) { return (S)(Int64)(fabs(x) < 0x1p63f ? x : -0x1p63f); }
[f > i u] S $cast(T x) { return (S)(Int32)(fabs(x) < 0x1p31f ? x : -0x1p31f); }
[*] S $cast(T x) { return (S)x; }

[f2 > *] int $cast_fault(T x, S result) { return $cast_fault<float32,S>($cast<T,float32>(x), result); }
[c > c] int $cast_fault(T x, S result) {
  return $cast_fault<R,float32>(x.re, result.re) | $cast_fault<R,float32>(x.im, result.im);
}
[c > *] int $cast_fault(T x, S result) {
  return x.im != 0 ? LOST_IMAGINARY_PART : $cast_fault<R,S>(x.re, result);
}
[f > i u] int $cast_fault(T x, S result) {
  const T lowest = $lowest<S>(), end = 2 * (T)($highest<S>() / 2 + 1);
  return x != x ? NAN_TO_INTEGER : (x >= lowest || x > lowest - 1) && x < end ? 0 : WRAPPED;
}
[i u > i u] int $cast_fault(T x, S result) { return (T)result != x || (x < 0) != (result < 0) ? WRAPPED : 0; }
[* > c] int $cast_fault(T x, S result) { return $cast_fault<T,float32>(x, result.re); }
[* > f2] int $cast_fault(T x, S result) { return $cast_fault<T,float32>(x, from_half(result)); }
[* > f] int $cast_fault(T x, S result) { return $isinf<S>(result) && !$isinf(x) ? OVERFLOWED_TO_INFINITY : 0; }

[b u] T $lowest() { return 0; }
[i] T $lowest() { return (T)((U)1 << (BITS - 1)); }
[f] T $lowest() { return -INFINITY; }
[c] T $lowest() { return $make(-INFINITY, -INFINITY); }
[b] T $highest() { return 1; }
[i u] T $highest() { return (T)~$lowest(); }
[f c] T $highest() { return $negative($lowest()); }
