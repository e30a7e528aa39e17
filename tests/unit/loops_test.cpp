#include <doctest/doctest.h>

#include "engine/base/profile.h"
#include "engine/exec/materialize.h"
#include "engine/exec/step_source.h"
#include "engine/interpreter/scalar_expressions.h"
#include "engine/interpreter/values/operators.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

std::string with_its_kind(const Value& value) {
  return formatted("{}: {}", describe(value), value_text(value));
}

TEST_CASE("unboxed arithmetic gives what values give, and declines what would warn or fail") {
  Session session({.warnings = WarningMode::strict}, {});
  const auto value_of_text = [&](const std::string& text) {
    return session.run(session.parse("", text)).value();
  };
  const Value all = value_of_text(
      "(0, 3, -7, 63, 2**53 + 1, 2**62, -2**63, 2**70, 0.0, -0.0, -0.5, 2.0, 2, nan, inf, 2.0**53, "
      "True, False, int64(5), int64(0), int64(-2**62), float64(-1.5), float64(2), bool_(True), "
      "float32(2))");
  int answers = 0;
  for (const std::string_view symbol : split_text("+ - * / // % ** << >> & | ^ < <= > >= == !=")) {
    const Script script{"", std::string(symbol)};
    const Syntax syntax{
        SyntaxKind::symbol, {&script, 0, static_cast<std::uint32_t>(symbol.size())}, {}};
    for (const Value& left : tuple_items(all)) {
      for (const Value& right : tuple_items(all)) {
        const Unboxed quick = apply_unboxed(syntax, unboxed(left), unboxed(right));
        if (!quick.has_value()) continue;
        INFO(with_its_kind(left), " ", symbol, " ", with_its_kind(right));
        const Value wanted =
            with_span(syntax.span, [&] { return apply_binary(symbol, left, right); });
        CHECK(with_its_kind(boxed(quick)) == with_its_kind(wanted));
        ++answers;
      }
    }
  }
  CHECK(answers > 3000);

  for (const Ufunc* ufunc : all_ufuncs()) {
    for (const char* operand : {"0.3", "-2", "float64(7)", "True"}) {
      if (ufunc->arity > 1) continue;
      INFO(ufunc->info.name, " of ", operand);
      const auto shown = [&](std::string_view prefix) {
        return outcome_of(formatted("f'{{[{0}{1}({2})]}} {{array({0}{1}({2})).dtype}}'", prefix,
                                    ufunc->info.name, operand));
      };
      CHECK(shown("") == shown("np."));
    }
  }
}

TEST_CASE("a loop's deferred steps give what they give when they are written out") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Random random(seed);
    Strings body;
    for (Index left = random.between(1, 5); left > 0; --left) {
      body.emplace_back(random.one_of(
          {"u = u * 0.9 + v", "v = clip(v * v - u, -2, 2)", "u, v = v, sin(u) + i", "n += u > v",
           "u, v = (u - v) / 2, (u + v) / 2", "t = u * v; u = u + t / 9", "u[0] = i",
           "v = v + x[:1]", "kept.append(u.copy())", "kept.append(v[3])", "u = u - max(v)",
           "v = (v + v[::-1]) / 2", "u[1:-1] = (u[2:] + u[:-2]) / 2", "if max(u) > 9 { u = u / 9 }",
           "old = u.copy()", "u = u + random.rand(40, seed=i)", "w = append(w, u[:2])"}));
    }
    const std::string setup =
        "x = arange(40) / 40; u = x * 1; old = x * 1; v = x * x; n = zeros(40, int); kept = "
        "[x[0]]; w = "
        "x * 1; ";
    const std::string shown = "; (u, v, n, old, w[-9:], len(w), [max(k) for k in kept])";
    const Index steps = random.one_of<Index>({1, 7, 45});
    std::string written_out = setup;
    for (Index step = 0; step < steps; ++step)
      written_out += formatted("i = {}; {}; ", step, joined(body, "; "));
    const std::string loop =
        formatted("{}for i in range({}) {{ {} }}", setup, steps, joined(body, "; "));
    INFO(loop);
    const std::string wanted = outcome_of(written_out + shown.substr(2));
    CHECK(!wanted.starts_with("error"));
    CHECK(outcome_of(loop + shown) == wanted);
    const ChangedSettings changed(
        {.threads = 2, .memory = 64 * mebibyte, .block_elements = 16, .tile_bytes = 512});
    CHECK(outcome_of(loop + shown) == wanted);
  }
}

TEST_CASE("element-wise steps of a loop share their passes") {
  const ChangedSettings changed({.memory = 64 * mebibyte, .tile_bytes = 1024});
  start_counting_events();
  CHECK(
      outcome_of("u = v = zeros(5000); for i in range(200) { u, v = v + 1, u + 2 }; max(u + v)") ==
      "600.0");
  CHECK(event_count(Event::pass) < 10);
}

TEST_CASE("the steps of a stencil give together what they give one by one") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Random random(seed);
    Strings body;
    for (Index left = random.between(1, 3); left > 0; --left) {
      body.emplace_back(random.one_of(
          {"u = (roll(u, 1, 0) + roll(u, -2, -1) + u) / 3",
           "u = u * c + roll(u, (1, 3), (0, -1)) / 4", "d = roll(u, 1, -1) - u; u += d / 8",
           "u[1:-1] = (u[2:] + u[:-2]) / 2", "u[..., 2:-1] = u[..., 3:] - u[..., :-3] / 2",
           "u[0] = u[-2]", "u[..., -1] = i",
           "p = pad(u, 1, 'wrap'); u = (p[(slice(2, None),) * u.ndim] + u) / 2",
           "u = concatenate([u[:1], (u[1:] + u[:-1]) / 2])", "u = u * 0.5", "u[::2] = u[1::2]",
           "u = (u + u[::-1]) / 2", "u = (u + roll(u, len(u) // 2, 0)) / 2", "u = u - max(u)",
           "u, v = (roll(u, 1, 0) + v) / 2, u", "if i % 5 == 4 { kept.append(u.copy()) }"}));
    }
    const std::string program = formatted(
        "c = random.random({}, seed=1).astype({}); u = c * 2; v = c + 1; d = c; kept = []; "
        "for i in range({}) {{ {} }}; "
        "[int(sum(a.view(uint32) * arange(a.nbytes // 4).reshape(*a.shape[:-1], -1) % 9973)) "
        "for a in [u, v, d, u[::7].copy(), u[-1:].copy(), u.T.copy(), *kept]]",
        random.one_of({"270_000", "(9000, 30)", "(4, 70_000)", "(11_000, 4, 6)"}),
        random.one_of({"float64", "float64", "complex64"}), random.one_of({2, 7, 20}),
        joined(body, "; "));
    INFO(program);
    const std::string wanted = outcome_of(program);
    CHECK(wanted.find("error") == std::string::npos);
    const ChangedSettings changed({.threads = 2,
                                   .memory = random.one_of<Index>({mebibyte, 64 * mebibyte}),
                                   .tile_bytes = 16 * kibibyte});
    CHECK(outcome_of(program) == wanted);
  }
}

/// The passes that so many steps take over `u`, which starts as zeros and is large for its tiles.
Index passes_for(std::string_view step, Index steps, const std::string& final_maximum) {
  const ChangedSettings changed({.memory = 64 * mebibyte, .tile_bytes = 16 * kibibyte});
  start_counting_events();
  CHECK(outcome_of(formatted("u = zeros(300_000); for i in range({}) {{ {} }}; max(u)", steps,
                             step)) == final_maximum);
  return event_count(Event::pass);
}

TEST_CASE("the steps of a stencil on a large array share their passes") {
  for (const char* step :
       {"u = (roll(u, 1) + roll(u, -1)) / 2 + 1", "u[1:-1] = (u[2:] + u[:-2]) / 2 + 1"}) {
    INFO(std::string_view(step));
    CHECK(passes_for(step, 48, "48.0") < 16);
  }
}

TEST_CASE("the last steps of a stencil are not repeated for each use, nor fail in a later try") {
  const ChangedSettings changed({.memory = 64 * mebibyte, .tile_bytes = 16 * kibibyte});
  const std::string loop =
      "u = ones(300_000, int); for i in range(4) { u = roll(u, 1) + roll(u, -1) }";
  Session session({}, {});
  const auto is_stored_after = [&](const std::string& use) {
    const Value last = session.run(session.parse("", loop + "; " + use + "; u")).value();
    return is_materialized(**last.as<NodePtr>());
  };
  CHECK_FALSE(is_stored_after("int(u[0])"));
  CHECK(is_stored_after("int(u[0]) + int(u[9])"));
  CHECK(is_stored_after("v = u + 1; int(max(roll(v, 1) - roll(v, 2)))"));
  CHECK(is_stored_after("u = ones(300_000) + 1; for i in range(1) { u = roll(u, 1) + u }"));

  CHECK(outcome_of("u = ones(300_000, int)\n"
                   "for i in range(4): u = roll(u, 1) ** (u - 2) + u\n"
                   "try: print(sum(u))\nexcept ValueError: print('caught')")
            .starts_with("error"));
}

TEST_CASE("appends and small assignments to a large array do not copy it") {
  for (const char* step : {"u = append(u, i)", "u[i] = u[i + 1] + i"}) {
    INFO(std::string_view(step));
    CHECK(passes_for(step, 50, "49.0") < 8);
  }
}

TEST_CASE("a halo ends with its axis, unless it or a later step's wraps around") {
  const Halo plain{{2}, {1}};
  CHECK((plain.around({{0, 5}}, {20}) == Region{{0, 6}}));
  CHECK((plain.around({{15, 3, 2}}, {20}) == Region{{13, 7}}));
  CHECK((plain.around({{-1, 5}}, {20}) == Region{{-3, 8}}));
  const Halo periodic = plain + Halo{{0}, {1}, true};
  CHECK((periodic.around({{15, 5}}, {20}) == Region{{13, 9}}));
  CHECK((periodic.around({{1, 17}}, {20}) == Region{{0, 20}}));
}

TEST_CASE("a sliding reduction gives what its windows give one by one") {
  for (unsigned seed = 0; seed < 120; ++seed) {
    Random random(seed);
    const ChangedSettings changed({.threads = 2,
                                   .memory = 64 * mebibyte,
                                   .tile_bytes = random.one_of<Index>({256, 8192, mebibyte})});
    const std::string program = formatted(
        "x = random.integers(-9, 9, (61, 47), seed={0}).astype({1}){2}; "
        "w = sliding_window_view(x, {3}); f = {4}; "
        "stored = w.ravel()[arange(w.size)].reshape(w.shape); "
        "got = f({5}, axis={6}){7}; w = stored; wanted = f({5}, axis={6}){7}; "
        "got.dtype == wanted.dtype and array_equal(got, wanted)",
        seed, random.one_of({"float64", "float32", "int64", "int8", "bool"}),
        random.one_of({"", ".T", "[::-1]"}),
        random.one_of({"3, 0", "13, 1", "32, -1", "(5, 6)", "(4, 3), (0, 0)", "45, 0"}),
        random.one_of({"sum", "mean", "max", "min", "any"}),
        random.one_of({"w", "abs(w)", "w > 0"}), random.one_of({"-1", "-1", "(-2, -1)", "(0, -1)"}),
        random.one_of({"", "[::7]", "[..., 1:2]"}));
    INFO(program);
    CHECK(outcome_of(program) == "True");
  }
}

}  // namespace
}  // namespace ndc::testing
