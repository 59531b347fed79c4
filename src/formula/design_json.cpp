// A saved design is its text and what the data decided. Loading compiles the text again, so
// nothing in the file is an index or a size to be trusted. docs/formulas.md describes the keys.

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/errors.h"
#include "formula/design.h"
#include "formula/plan.h"

namespace linkfit {
namespace {

using namespace formula;
using nlohmann::json;

constexpr std::array<std::pair<const char*, std::string DesignSpec::*>, 5> kOptions{{
    {"weights", &DesignSpec::weights},
    {"freq", &DesignSpec::freq},
    {"offset", &DesignSpec::offset},
    {"exposure", &DesignSpec::exposure},
    {"cluster", &DesignSpec::cluster},
}};

struct KindName {
  std::string_view name;
  Kind kind;
  bool ordered;
};
constexpr std::array<KindName, 4> kKinds{{
    {"number", Kind::number, false},
    {"logical", Kind::logical, false},
    {"text", Kind::text, false},
    {"factor", Kind::text, true},
}};

[[noreturn]] void damaged(std::string_view key) { refuse("'{}' is missing or not valid.", key); }

const json& member(const json& object, std::string_view key) {
  const auto found = object.find(key);
  if (found == object.end()) damaged(key);
  return *found;
}

std::string text_of(const json& value, std::string_view key) {
  if (!value.is_string()) damaged(key);
  return value.get<std::string>();
}

Labels texts_at(const json& object, std::string_view key) {
  const json& list = member(object, key);
  if (!list.is_array()) damaged(key);
  Labels texts;
  for (const json& item : list) texts.push_back(text_of(item, key));
  return texts;
}

std::vector<double> numbers_at(const json& object, std::string_view key) {
  const json& list = member(object, key);
  if (!list.is_array()) damaged(key);
  std::vector<double> numbers;
  for (const json& item : list) {
    if (!item.is_number() || !std::isfinite(item.get<double>())) damaged(key);
    numbers.push_back(item.get<double>());
  }
  return numbers;
}

Learnt learnt_at(const json& object, std::string_view key) {
  const json& list = member(object, key);
  if (!list.is_array() || list.empty()) damaged(key);
  if (list[0].is_string()) return {{}, texts_at(object, key)};
  return {numbers_at(object, key)};
}

void load_coding(const json& saved, DesignSpec& spec) {
  for (const json& own : saved.value("externals", json::array()))
    spec.externals.push_back({text_of(member(own, "name"), "name"), texts_at(own, "suffixes")});
  for (const json& own : saved.value("contrasts", json::array())) {
    spec.contrasts.push_back({text_of(member(own, "variable"), "variable"), texts_at(own, "levels"),
                              texts_at(own, "suffixes"), numbers_at(own, "values")});
  }
}

std::vector<Field> fields_of(const json& saved) {
  const json& columns = member(saved, "columns");
  if (!columns.is_object()) damaged("columns");
  std::vector<Field> fields;
  for (auto column = columns.begin(); column != columns.end(); ++column) {
    const auto* kind = std::ranges::find(kKinds, text_of(*column, "columns"), &KindName::name);
    if (kind == kKinds.end()) damaged("columns");
    fields.push_back({column.key(), kind->kind, kind->ordered});
  }
  return fields;
}

void load_levels(Plan& plan, const Variable& variable, const json& saved) {
  const bool is_response = variable.role == Role::response;
  Labels& levels = plan.layout.levels[variable.slot];
  const bool is_group = variable.role == Role::group;
  levels = is_response ? texts_at(saved, "response_levels")
                       : texts_at(member(saved, is_group ? "groups" : "levels"), variable.name);
  if ((levels.size() < 2 && !is_response && !is_group) ||
      !plan.level_indices[variable.slot].assign(levels, variable.expression, is_response,
                                                plan.words)) {
    damaged(variable.name);
  }
}

void load(Plan& plan, const json& saved) {
  plan.spec.formulas = texts_at(saved, "formulas");
  for (const auto& [key, option] : kOptions) {
    if (saved.contains(key)) plan.spec.*option = text_of(member(saved, key), key);
  }
  plan.spec.response_is_class = saved.contains("response_is_class");
  plan.spec.wide = saved.contains("wide");
  load_coding(saved, plan.spec);
  if (saved.contains("dot")) plan.dot = texts_at(saved, "dot");
  const std::vector<Field> fields = fields_of(saved);
  recompile_plan(plan, FieldIndex(fields));
  check_size(plan);
  for (const Variable& variable : plan.variables) {
    for_each_transform(variable.expression, [&](const Expression& call) {
      Transform& transform = *call.transform;
      if (transform.learns()) transform.learnt = learnt_at(member(saved, "learnt"), transform.name);
      if (!transform.prepare(plan.words)) damaged(transform.name);
    });
    if (variable.is_factor()) load_levels(plan, variable, saved);
  }
  check_size(plan);
  lay_out_columns(plan);
}

}  // namespace

json Design::to_json() const {
  const Plan& plan = *state_;
  json saved;
  saved["formulas"] = plan.spec.formulas;
  for (const auto& [key, option] : kOptions) {
    if (!(plan.spec.*option).empty()) saved[key] = plan.spec.*option;
  }
  if (plan.spec.response_is_class) saved["response_is_class"] = true;
  if (plan.spec.wide) saved["wide"] = true;
  if (!plan.dot.empty()) saved["dot"] = plan.dot;
  for (const auto& [name, suffixes] : plan.spec.externals)
    saved["externals"].push_back({{"name", name}, {"suffixes", suffixes}});
  for (const auto& [variable, levels, suffixes, values] : plan.spec.contrasts)
    saved["contrasts"].push_back(
        {{"variable", variable}, {"levels", levels}, {"suffixes", suffixes}, {"values", values}});
  saved["columns"] = json::object();
  for (const Input& input : plan.inputs) {
    saved["columns"][input.name] =
        std::ranges::find_if(kKinds, [&](const KindName& kind) {
          return kind.kind == input.kind && kind.ordered == input.ordered;
        })->name;
  }
  for (const Variable& variable : plan.variables) {
    for_each_transform(variable.expression, [&](const Expression& call) {
      const Transform& transform = *call.transform;
      if (!transform.learns()) return;
      const Learnt& learnt = transform.learnt;
      saved["learnt"][transform.name] =
          learnt.labels.empty() ? json(learnt.numbers) : json(learnt.labels);
    });
    if (!variable.is_factor()) continue;
    const bool is_response = variable.role == Role::response;
    (is_response ? saved["response_levels"]
                 : saved[variable.role == Role::group ? "groups" : "levels"][variable.name]) =
        plan.layout.levels[variable.slot];
  }
  return saved;
}

Design Design::from_json(const json& saved) {
  auto state = std::make_shared<State>();
  try {
    load(*state, saved);
  } catch (const InputError& error) {
    refuse("The saved model's design is damaged, so fit and save the model again. {}",
           error.what());
  }
  return Design(std::move(state));
}

}  // namespace linkfit
