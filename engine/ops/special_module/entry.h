#pragma once

// Boost.Math evaluates many of its functions in static initialisers, which every run would pay for.
// So it is compiled into a module that is loaded on first use.

/// Each has the name, the arguments and the limits of SciPy's, and gives NaN outside its domain.
/// None throws.
struct SpecialFunctions {
  double (*erfinv)(double y);
  double (*erfcinv)(double y);
  double (*digamma)(double x);
  double (*jv)(double order, double x);
  double (*yv)(double order, double x);
  double (*gammainc)(double a, double x);
  double (*gammaincc)(double a, double x);
  double (*betainc)(double a, double b, double x);
  double (*betaincc)(double a, double b, double x);
  double (*stdtr)(double freedom, double t);
};

/// The number changes whenever the struct does.
extern "C" const SpecialFunctions ndc_special_functions_1;
