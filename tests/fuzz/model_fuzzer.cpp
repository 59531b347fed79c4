// Loads any bytes as a saved model, and uses what loads. Only a linkfit::Error may result.
//
// Random bytes are seldom JSON, so other input edits a real model: the first byte picks the model,
// and each further line gives two bytes that pick one of its values, then the JSON to put there.

#include <cstddef>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "linkfit/linkfit.h"
#include "sample_table.h"

namespace {

using namespace linkfit;
using Json = nlohmann::json;

std::vector<Json> saved_models(const Table& table) {
  const std::vector<Spec> specs{
      {.formula = "t ~ ns(x, 2) + g * h + scale(z) + I(2 * x)"},
      {.formula = "p ~ poly(x, 2) + factor(z) + I(x + 1e-5 * t)", .family = "binomial"},
      {.formula = "y ~ x + g", .family = "negbin", .exposure = "t", .hurdle = "~ h"},
      {.formula = "y ~ bs(x) + cut(t, 3)", .family = "tweedie", .power = 1.5},
      {.formula = "g ~ x", .family = "multinomial"},
      {.formula = "z ~ x + h", .family = "ordinal"},
      {.formula = "Surv(t, p) ~ x", .family = "weibull", .dispersion = "~ h"}};
  std::vector<Json> models;
  models.reserve(specs.size());
  for (const Spec& spec : specs) models.push_back(Json::parse(fit(spec, table, {1}).save()));
  return models;
}

void list_values(Json& json, std::vector<Json*>& values) {
  values.push_back(&json);
  if (!json.is_structured()) return;
  for (Json& child : json) list_values(child, values);
}

std::string edited(const std::vector<Json>& models, const std::string& bytes) {
  Json model = models[static_cast<std::uint8_t>(bytes[0]) % models.size()];
  std::istringstream lines(bytes.substr(1));
  for (std::string line; std::getline(lines, line) && line.size() > 2;) {
    std::vector<Json*> values;
    list_values(model, values);
    const std::size_t pick =
        (static_cast<std::uint8_t>(line[0]) * 256U) + static_cast<std::uint8_t>(line[1]);
    const Json value = Json::parse(line.substr(2, 200), nullptr, false);
    *values[pick % values.size()] = value.is_discarded() ? Json(line.substr(2)) : value;
  }
  return model.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Table kTable = testing::sample_table();
  static const std::vector<Json> kModels = saved_models(kTable);
  const std::string bytes(data, data + size);
  try {
    const Model model =
        Model::load(bytes.empty() || bytes[0] == '{' ? bytes : edited(kModels, bytes));
    std::ostringstream out;
    write(out, model.summary());
    write(out, model.predict(kTable, {}, {1}), Format::json);
    write(out, model.simulate(kTable, {}, {1}), Format::csv);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
