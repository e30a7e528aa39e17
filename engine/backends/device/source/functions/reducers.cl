// A reducer NAME has a NAME_state of at most 32 bytes, which starts as zeros or as NAME_start.
// NAME_add takes in an element and its position, NAME_merge another state, and NAME_finish gives the
// result. NAME_fault and NAME_flush are optional; the last is called after every few dozen elements.
// Where there is a positive_NAME, it is used for elements that are known to be +0 or more, or NaN.

// 64-bit integers add up in 128 bits, which tells whether the total wrapped.
[i8 u8] typedef struct { Uint64 low; Int64 high; } $sum_state;
[i8 u8] $sum_state $sum_merge($sum_state s, $sum_state t) {
  s.low += t.low;
  s.high += t.high + (s.low < t.low);
  return s;
}
[i8 u8] $sum_state $sum_add($sum_state s, T x, Int64 position) {
  const $sum_state one = {(Uint64)x, x < 0 ? -1 : 0};
  return $sum_merge(s, one);
}
[i8 u8] T $sum_finish($sum_state s) { return s.low; }
[i8 u8] int $sum_fault($sum_state s) { return s.high != ((T)s.low < 0 ? -1 : 0) ? WRAPPED : 0; }

// Knuth's two-sum: `error` gains exactly what rounding takes from `sum`.
[f8] typedef struct { double sum, error; } $sum_state;
[f8] $sum_state $sum_add($sum_state s, T x, Int64 position) {
  const double total = s.sum + x, taken = total - s.sum;
  s.error += (s.sum - (total - taken)) + (x - taken);
  s.sum = total;
  return s;
}
[f8] $sum_state $sum_merge($sum_state s, $sum_state t) {
  s.error += t.error;
  return $sum_add(s, t.sum, 0);
}
[f8] T $sum_finish($sum_state s) { return s.sum + (s.error != s.error ? 0 : s.error); }

[c] typedef struct { $sum_state<R> re, im; } $sum_state;
[c] $sum_state $sum_add($sum_state s, T x, Int64 position) {
  const $sum_state next = {$sum_add<R>(s.re, x.re, 0), $sum_add<R>(s.im, x.im, 0)};
  return next;
}
[c] $sum_state $sum_merge($sum_state s, $sum_state t) {
  const $sum_state next = {$sum_merge<R>(s.re, t.re), $sum_merge<R>(s.im, t.im)};
  return next;
}
[c] Complex128 $sum_finish($sum_state s) { return $make<complex128>($sum_finish<R>(s.re), $sum_finish<R>(s.im)); }

[f4] typedef double $sum_state;
[*] typedef Int64 $sum_state;
[*] $sum_state $sum_add($sum_state s, T x, Int64 position) { return s + x; }
[*] $sum_state $sum_merge($sum_state s, $sum_state t) { return s + t; }
[*] $sum_state $sum_finish($sum_state s) { return s; }

// Terms of one sign cannot cancel, so a few dozen at a time may be added without an error term.
[f8] typedef struct { $sum_state total; double recent; } $positive_sum_state;
[f8] $positive_sum_state $positive_sum_add($positive_sum_state s, T x, Int64 position) {
  s.recent += x;
  return s;
}
[f8] $positive_sum_state $positive_sum_flush($positive_sum_state s) {
  s.total = $sum_add(s.total, s.recent, 0);
  s.recent = 0;
  return s;
}
[f8] $positive_sum_state $positive_sum_merge($positive_sum_state s, $positive_sum_state t) {
  s.total = $sum_merge(s.total, t.total);
  return s;
}
[f8] T $positive_sum_finish($positive_sum_state s) { return $sum_finish(s.total); }

// The bits of such terms are in their order too, and comparing integers leaves the scarce float64
// units to the map. Any NaN comes after infinity.
[f8] typedef struct { Uint64 least; bool has_nan; } $positive_minimum_state;
[f8] $positive_minimum_state $positive_minimum_start() {
  const $positive_minimum_state none = {$bits(INFINITY), false};
  return none;
}
[f8] $positive_minimum_state $positive_minimum_merge($positive_minimum_state s, $positive_minimum_state t) {
  const $positive_minimum_state next = {LESSER(s.least, t.least), (bool)(s.has_nan | t.has_nan)};
  return next;
}
[f8] $positive_minimum_state $positive_minimum_add($positive_minimum_state s, T x, Int64 position) {
  const $positive_minimum_state one = {(U)$bits(x), $bits(x) > $bits(INFINITY)};
  return $positive_minimum_merge(s, one);
}
[f8] T $positive_minimum_finish($positive_minimum_state s) { return s.has_nan ? NAN : $from_bits(s.least); }

// value * 2**exponent, so that partial products neither overflow nor underflow.
[*] typedef struct { T value; Int64 exponent, count; } $prod_state;
[f8] T $scaled(T x, Int64 power) { return $ldexp(x, power); }
[c16] T $scaled(T x, Int64 power) { return $make($ldexp<R>(x.re, power), $ldexp<R>(x.im, power)); }
[f8] T $larger_part(T x) { return fabs(x); }
[*] $prod_state $prod_normalized($prod_state s) {
  const double size = $larger_part(s.value);
  if (size > 0x1p-400 && size < 0x1p400) return s;
  const int power = $frexp<float64,int32>(size);
  s.value = $scaled(s.value, -power);
  s.exponent += power;
  return s;
}
[*] $prod_state $prod_merge($prod_state s, $prod_state t) {
  if (s.count == 0 || t.count == 0) return s.count == 0 ? t : s;
  const $prod_state next = {$multiply(s.value, t.value), s.exponent + t.exponent, 1};
  return $prod_normalized(next);
}
[*] $prod_state $prod_add($prod_state s, T x, Int64 position) {
  const $prod_state one = {x, 0, 1};
  return $prod_merge(s, $prod_normalized(one));
}
[*] T $prod_finish($prod_state s) { return $scaled(s.value, s.exponent); }

// Welford's update and Chan's merge. The mean is measured from the first element, which keeps the
// digits of data with a large offset.
[f] typedef struct { double count, origin, mean, squares; } $squared_deviations_state;
[f] $squared_deviations_state $squared_deviations_add($squared_deviations_state s, T x, Int64 position) {
  if (s.count == 0) s.origin = x;
  const double shifted = x - s.origin, distance = shifted - s.mean;
  s.count += 1;
  s.mean += distance / s.count;
  s.squares += distance * (shifted - s.mean);
  return s;
}
[f] $squared_deviations_state $squared_deviations_merge($squared_deviations_state s, $squared_deviations_state t) {
  if (s.count == 0 || t.count == 0) return s.count == 0 ? t : s;
  const double distance = (t.origin - s.origin) + (t.mean - s.mean), share = t.count / (s.count + t.count);
  s.mean += distance * share;
  s.squares += t.squares + distance * (s.count * share) * distance;
  s.count += t.count;
  return s;
}
[f] double $squared_deviations_finish($squared_deviations_state s) { return s.squares; }

// The first NaN wins, and otherwise the first of equal extremes. Positions count from 1 here.
[*] typedef struct { T value; Int64 position; } $argmin_state;
[*] typedef $argmin_state $argmax_state;
[*] bool $beats(T x, T y, bool is_largest) {
  return (is_largest ? $less(y, x) : $less(x, y)) || ($isnan(x) && !$isnan(y));
}
[*] $argmin_state $better($argmin_state s, $argmin_state t, bool is_largest) {
  if (s.position == 0 || t.position == 0) return s.position == 0 ? t : s;
  const bool is_earlier_tie = t.position < s.position && !$beats(s.value, t.value, is_largest);
  return is_earlier_tie || $beats(t.value, s.value, is_largest) ? t : s;
}
[*] $argmin_state $argmin_merge($argmin_state s, $argmin_state t) { return $better(s, t, false); }
[*] $argmin_state $argmax_merge($argmin_state s, $argmin_state t) { return $better(s, t, true); }
[*] $argmin_state $argmin_add($argmin_state s, T x, Int64 position) {
  const $argmin_state one = {x, position + 1};
  return $argmin_merge(s, one);
}
[*] $argmin_state $argmax_add($argmin_state s, T x, Int64 position) {
  const $argmin_state one = {x, position + 1};
  return $argmax_merge(s, one);
}
[*] Int64 $argmin_finish($argmin_state s) { return s.position - 1; }
[*] Int64 $argmax_finish($argmin_state s) { return s.position - 1; }

// A fold's state is an element. These start the folds of ufuncs that have no identity.
[*] T $maximum_start() { return $lowest(); }
[*] T $minimum_start() { return $highest(); }
[f c] T $fmax_start() { return $cast<float32,T>(NAN); }
[f c] T $fmin_start() { return $cast<float32,T>(NAN); }
[*] T $fmax_start() { return $lowest(); }
[*] T $fmin_start() { return $highest(); }
