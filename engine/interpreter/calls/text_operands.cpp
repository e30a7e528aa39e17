#include "engine/interpreter/calls/text_operands.h"

#include <algorithm>

#include "engine/base/warnings.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/types/time_text.h"

namespace ndc::interpreter {
namespace {

bool spells_a_date(const Value& value) {
  const auto* text = value.as<std::string>();
  const std::optional<ParsedTime> parsed = text != nullptr ? parse_iso_time(*text) : std::nullopt;
  return parsed && parsed->unit != TimeUnit::generic && parsed->unit != TimeUnit::year;
}

}  // namespace

void explain_dtypes(Error& error, std::string_view operation, std::span<const Value> operands) {
  if (error.cause() != Error::Cause::wrong_dtype) return;
  Strings dtypes;
  bool has_other_dtype = false;
  std::string hint = error.hint_text();
  for (const Value& given : operands) {
    if (!given.is<NodePtr>() && !given.is<Number>() && !holds_text(given)) continue;
    const DType dtype = holds_text(given) ? DType::text : operand_type(to_operand(given)).dtype;
    dtypes.push_back(name_of(dtype));
    has_other_dtype = has_other_dtype || !is_number(dtype);
    if (const std::optional<WhyText> why = metadata_in(given).why_text) hint = why->sentence();
    if (given.is<std::string>() && hint.empty()) hint = "to read a file, write load(\"FILE\")";
  }
  if (!has_other_dtype) return;
  if (dtypes.size() > 2) return void(error.hint("{}", hint));
  error = Error("{} is not defined for {}", operation, joined(dtypes, " and "))
              .at(error.span())
              .hint("{}", hint);
}

void check_ambiguous_dates(std::span<const Value> operands, bool orders) {
  for (const Value& operand : operands) {
    const Metadata metadata = is_text_array(operand) ? metadata_in(operand) : Metadata();
    if (!metadata.why_text || !(orders || metadata.has_ambiguous_dates)) continue;
    const std::string why = metadata.why_text->sentence();
    if (std::ranges::any_of(operands, spells_a_date))
      throw Error("this column is still text, so it cannot be compared with a date")
          .hint("{}", why);
    if (orders && metadata.has_ambiguous_dates)
      warn(CurrentSpan::get(),
           [&] { return Error("these dates are put in order as text").hint("{}", why); });
  }
}

}  // namespace ndc::interpreter
