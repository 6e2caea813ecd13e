#include <cstdint>
#include <cstdlib>

#include "formats/blueprint/expression/evaluate.h"
#include "formats/blueprint/expression/sample_context.h"
#include "formats/tree_builder.h"

// For scripts/fuzz. Any text gives a value or an ExpressionError, as a blueprint's string and as a template.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(misc-use-internal-linkage)
  using namespace hostler::blueprint;
  // Small, so that no input takes long.
  constexpr int64_t kSteps = 20'000;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // The document's parser lets nothing else through.
  if (hostler::clean_prefix(text) < size) return -1;
  for (const bool as_template : {false, true}) {
    try {
      Budget budget(kSteps);
      const Value value =
          evaluate(as_template ? parse_template(text, {}) : parse_string(text), {sample_reference, budget});
      // The model can hold nothing else.
      if (value.is(Value::Type::kString) && hostler::clean_prefix(value.text()) < value.text().size()) std::abort();
    } catch (const ExpressionError& error) {
      if (error.line() < 0 || static_cast<size_t>(error.line()) > size) std::abort();
    }
  }
  return 0;
}
