// Takes any bytes as a formula and, after a line break, a filter. Only a linkfit::Error may result,
// and a model that fits must load again.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "base/workers.h"
#include "formula/design.h"
#include "linkfit/linkfit.h"
#include "sample_table.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace linkfit;
  constexpr std::size_t kMostFitted = 40;  // columns; more would only slow the search
  static const Table kTable = testing::sample_table();
  const std::string text(data, data + size);
  const std::size_t end = text.find('\n');
  const Spec spec{.formula = text.substr(0, end),
                  .where = end == std::string::npos ? "" : text.substr(end + 1)};
  std::string saved;
  try {
    Workers workers(1);
    const LearntDesign learnt = Design::learn({.formulas = {spec.formula}, .where = spec.where},
                                              kTable, Design::Check::always, workers);
    if (learnt.design.layout().predictors[0].column_names.size() > kMostFitted) return 0;
    saved = fit(spec, kTable, {1}).save();
  } catch (const Error&) {
    return 0;
  }
  (void)Model::load(saved).summary();
  return 0;
}
