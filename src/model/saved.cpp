// The saved model; docs/model-format.md describes it. Everything read is checked, since the file
// may be damaged.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/errors.h"
#include "base/probability.h"
#include "model/random_effects.h"
#include "model/robust.h"
#include "model/spec_members.h"
#include "model/state.h"

namespace linkfit {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kFormat = "linkfit-model";
constexpr int kVersion = 1;
constexpr int kMostDepth = 32;

constexpr Fields<Estimates, double> kStatistics{{"nobs", &Estimates::nobs},
                                                {"deviance", &Estimates::deviance},
                                                {"null_deviance", &Estimates::null_deviance},
                                                {"df_residual", &Estimates::df_residual},
                                                {"df_null", &Estimates::df_null},
                                                {"log_lik", &Estimates::log_lik},
                                                {"aic", &Estimates::aic},
                                                {"bic", &Estimates::bic},
                                                {"dispersion", &Estimates::dispersion}};

constexpr Fields<Coefficient, double> kCoefficientNumbers{{"estimate", &Coefficient::estimate},
                                                          {"std_error", &Coefficient::std_error},
                                                          {"statistic", &Coefficient::statistic},
                                                          {"p_value", &Coefficient::p_value}};

constexpr Fields<Estimates, std::vector<Coefficient>> kTables{
    {"coefficients", &Estimates::coefficients},
    {"zero_coefficients", &Estimates::zero_coefficients},
    {"dispersion_coefficients", &Estimates::dispersion_coefficients},
    {"thresholds", &Estimates::thresholds}};

[[noreturn]] void damaged(std::string_view what) {
  refuse("The saved model is damaged ({}). Fit it again and save it anew.", what);
}

void require(bool holds, std::string_view what) {
  if (!holds) damaged(what);
}

const Json::array_t& list(const Json& json) {
  require(json.is_array(), "a list is missing");
  return json.get_ref<const Json::array_t&>();
}

// ---- Numbers, vectors and matrices

Json write_number(double value) {
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return std::isnan(value) ? Json() : Json(value);
}

double read_number(const Json& json) {
  if (json == "Infinity") return kInfinity;
  if (json == "-Infinity") return -kInfinity;
  return json.is_null() ? kUndefined : json.get<double>();
}

int read_index(const Json& json, Index end) {
  require(json.is_number_unsigned() && json.get<std::uint64_t>() < static_cast<std::uint64_t>(end),
          "an index is out of range");
  return json.get<int>();
}

Json write_vector(const Vector& values) { return std::vector(values.begin(), values.end()); }

Vector read_vector(const Json& json, Index size, bool with_gaps = false) {
  require(std::ssize(list(json)) == size, "a list has the wrong length");
  return Vector::NullaryExpr(size, [&](Index i) {
    return with_gaps && json[i].is_null() ? kUndefined : json[i].get<double>();
  });
}

Json write_sparse(const SparseVector& sparse) {
  Json json = Json::array();
  for (const auto [index, value] : sparse) json.push_back({index, value});
  return json;
}

SparseVector read_sparse(const Json& json, Index size) {
  SparseVector sparse;
  for (const Json& entry : list(json)) {
    sparse.push_back({read_index(entry.at(0), size), entry.at(1).get<double>()});
  }
  consolidate(sparse);
  return sparse;
}

Json write_matrix(const Matrix& values) { return write_vector(values.reshaped()); }

Matrix read_matrix(const Json& json, Index rows, Index columns) {
  return read_vector(json, rows * columns).reshaped(rows, columns);
}

/// The diagonal block, then each further row up to the diagonal.
Json write_triangle(const BlockMatrix& parts) {
  Json rows = Json::array();
  for (Index i = parts.diagonal.size(); i < parts.size(); ++i) {
    rows.push_back(
        write_vector(Vector::NullaryExpr(i + 1, [&](Index j) { return parts.at(i, j); })));
  }
  return {{"diagonal", write_vector(parts.diagonal)}, {"rows", std::move(rows)}};
}

BlockMatrix read_triangle(const Json& json, Index leading, const ModelState& model) {
  const bool with_gaps = model.shape.absorbs();
  const Json::array_t& rows = list(json.at("rows"));
  const Index rest = model.basis->size() - leading;
  require(std::ssize(rows) == rest, "a matrix has the wrong size");
  std::vector<Vector> read;  // before the matrix, which a short file must not make large
  read.reserve(rows.size());
  for (Index i = 0; i < rest; ++i) read.push_back(read_vector(rows[i], leading + i + 1, with_gaps));
  BlockMatrix parts = BlockMatrix::zero(leading, rest);
  parts.diagonal = read_vector(json.at("diagonal"), leading, with_gaps);
  for (const Vector& row : read) {
    for (Index j = 0; j < row.size(); ++j) parts.at(row.size() - 1, j) = row[j];
  }
  return parts;
}

// ---- The model's parts

Json write_basis(const Basis& basis) {
  Json blends = Json::array();
  for (const Basis::Blend& blend : basis.blends) {
    blends.push_back({{"position", blend.position}, {"weights", write_sparse(blend.scaled)}});
  }
  return {{"centre", write_vector(basis.centre)},
          {"scale", write_vector(basis.scale)},
          {"columns", basis.columns},
          {"diagonal", basis.diagonal},
          {"blends", std::move(blends)},
          {"limit", write_sparse(basis.limit)},
          {"tie", basis.tie}};
}

BasisPtr read_basis(const Json& json, const Shape& shape) {
  Basis basis{read_vector(json.at("centre"), shape.size()),
              read_vector(json.at("scale"), shape.size())};
  std::vector<bool> seen(shape.size());
  for (const Json& entry : list(json.at("columns"))) {
    basis.columns.push_back(read_index(entry, shape.size()));
    require(!seen[basis.columns.back()], "a column is listed twice");
    seen[basis.columns.back()] = true;
  }
  basis.diagonal = read_index(json.at("diagonal"), basis.size() + 1);
  for (int position = 1; position < basis.diagonal; ++position) {
    require(shape.coupled ? shape.group_of(basis.columns[position]).leading
                          : shape.group_of_column[basis.columns[position]] ==
                                shape.group_of_column[basis.columns[0]],
            "the diagonal block spans two terms");
  }
  int first_free = basis.diagonal;
  for (const Json& entry : list(json.at("blends"))) {
    basis.blends.push_back({read_index(entry.at("position"), basis.size()),
                            read_sparse(entry.at("weights"), shape.size())});
    require(basis.blends.back().position >= first_free, "the blends are out of order");
    first_free = basis.blends.back().position + 1;
  }
  basis.limit = read_sparse(json.at("limit"), shape.size());
  basis.tie = json.at("tie").get<double>();
  return std::make_shared<const Basis>(std::move(basis));
}

Json write_effects(const Effects& effects) {
  Json json = Json::array();
  for (const GroupEffects& own : effects) {
    json.push_back({{"grouping", own.grouping},
                    {"keys", own.keys},
                    {"coding", write_matrix(own.coding)},
                    {"root", write_matrix(own.root)},
                    {"modes", write_matrix(own.modes)},
                    {"covariances", write_matrix(own.covariances)},
                    {"slopes", write_matrix(own.slopes)}});
  }
  return json;
}

/// Returns the number of levels.
Index read_keys(const Json& json, const Layout& layout, GroupEffects& own) {
  const std::vector<int>& factors = layout.groupings[own.grouping].factors;
  if (factors.size() == 1) return std::ssize(layout.levels[factors[0]]);
  double combinations = 1;
  for (const int factor : factors)
    combinations *= static_cast<double>(layout.levels[factor].size());
  own.keys = json.get<std::vector<std::int64_t>>();
  require(combinations <= 0x1p62 && !own.keys.empty() && own.keys[0] >= 0 &&
              std::ranges::is_sorted(own.keys),
          "the groups are out of order");
  return std::ssize(own.keys);
}

Effects read_effects(const Json& json, const ModelState& model) {
  const Layout& layout = model.design.layout();
  require(list(json).size() == layout.groupings.size(),
          "the random effects don't match the design");
  Effects effects;
  Index later = 0;
  for (const Json& entry : json) {
    const int grouping = read_index(entry.at("grouping"), std::ssize(layout.groupings));
    require(!std::ranges::contains(effects, grouping, &GroupEffects::grouping),
            "a grouping is listed twice");
    later += effects.emplace_back(model.shape, grouping).width();
  }
  for (GroupEffects& own : effects) {
    const Json& entry = json[&own - effects.data()];
    const Index levels = read_keys(entry.at("keys"), layout, own);
    own.coding = read_matrix(entry.at("coding"), own.width(), own.width());
    own.root = read_matrix(entry.at("root"), own.width(), own.width());
    own.modes = read_matrix(entry.at("modes"), levels, own.width());
    own.covariances = read_matrix(entry.at("covariances"), levels,
                                  own.width() * std::exchange(later, later - own.width()));
    own.slopes = read_matrix(entry.at("slopes"), model.basis->size(), own.modes.size());
  }
  return effects;
}

Json write_estimates(const Estimates& estimates) {
  Json json{
      {"iterations", estimates.iterations}, {"extras", Json::array()}, {"notes", Json::array()}};
  for (const auto& [key, member] : kStatistics) json[key] = write_number(estimates.*member);
  for (const auto& [key, table] : kTables) {
    json[key] = Json::array();
    for (const Coefficient& coefficient : estimates.*table) {
      Json& row = json[key].emplace_back(Json{{"term", coefficient.term}});
      if (!coefficient.level.empty()) row["level"] = coefficient.level;
      if (!std::isnan(coefficient.df)) row["df"] = write_number(coefficient.df);
      for (const auto& [name, member] : kCoefficientNumbers)
        row[name] = write_number(coefficient.*member);
    }
  }
  for (const auto& [key, value] : estimates.extras) {
    json["extras"].push_back({{"key", key}, {"value", write_number(std::get<double>(value))}});
  }
  for (const auto& [code, message] : estimates.notes) {
    json["notes"].push_back({{"code", code}, {"message", message}});
  }
  return json;
}

Estimates read_estimates(const Json& json) {
  Estimates estimates;
  estimates.iterations = read_index(json.at("iterations"), std::numeric_limits<int>::max());
  for (const auto& [key, member] : kStatistics) estimates.*member = read_number(json.at(key));
  estimates.parameters = std::round((estimates.aic / 2) + estimates.log_lik);
  for (const auto& [key, table] : kTables) {
    for (const Json& row : list(json.at(key))) {
      Coefficient coefficient{.term = row.at("term").get<std::string>(),
                              .level = row.value("level", ""),
                              .df = read_number(row.value("df", Json()))};
      for (const auto& [name, member] : kCoefficientNumbers)
        coefficient.*member = read_number(row.at(name));
      (estimates.*table).push_back(std::move(coefficient));
    }
  }
  for (const Json& extra : list(json.at("extras"))) {
    estimates.extras.push_back(
        {extra.at("key").get<std::string>(), read_number(extra.at("value"))});
  }
  for (const Json& note : list(json.at("notes"))) {
    estimates.notes.push_back(
        {note.at("code").get<std::string>(), note.at("message").get<std::string>()});
  }
  return estimates;
}

Json write_penalty(const ElasticNet& penalty) {
  Json json{{"l1_ratio", penalty.l1_ratio}, {"standardize", penalty.standardize}};
  for (const auto& [key, member] : kPenaltyNumbers) {
    if (const std::optional<double> number = penalty.*member) json[key] = *number;
  }
  for (const auto& [key, member] : kPenaltyLists) {
    if (!(penalty.*member).empty()) json[key] = penalty.*member;
  }
  return json;
}

ElasticNet read_penalty(const Json& json) {
  ElasticNet penalty{.l1_ratio = json.at("l1_ratio").get<double>(),
                     .standardize = json.at("standardize").get<bool>()};
  for (const auto& [key, member] : kPenaltyNumbers) {
    if (json.contains(key)) penalty.*member = json[key].get<double>();
  }
  for (const auto& [key, member] : kPenaltyLists) {
    if (json.contains(key)) penalty.*member = json[key].get<std::vector<std::string>>();
  }
  return penalty;
}

/// Parsing doesn't recurse, but copying and comparing do.
void require_shallow(const Json& json, int depth = 0) {
  require(depth <= kMostDepth, "it is nested too deeply");
  if (!json.is_structured()) return;
  for (const Json& child : json) require_shallow(child, depth + 1);
}

Json parse(std::string_view text) {
  Json json = Json::parse(text, nullptr, false);
  require_shallow(json);
  if (json.is_discarded() && text.contains(kFormat)) {
    damaged("it is cut short, or no longer JSON");
  }
  if (!json.is_object() || !json.contains("format") || json["format"] != kFormat) {
    refuse("This is not a saved model. Make one with fit --save.");
  }
  require(json.at("version").is_number_unsigned() && json["version"] > 0, "it has no version");
  if (json["version"] > kVersion) {
    refuse(
        "The model was saved in format {} by a newer linkfit, and this one reads up to {}. Upgrade "
        "linkfit.",
        json["version"].dump(), kVersion);
  }
  return json;
}

std::shared_ptr<ModelState> read_model(const Json& json) {
  Spec spec;
  for (const auto& [key, member] : kSpecTexts) spec.*member = json.at("spec").value(key, "");
  for (const auto& [key, member] : kSpecFlags) spec.*member = json.at("spec").value(key, false);
  if (json.at("spec").contains("power")) spec.power = json["spec"]["power"].get<double>();
  if (json.at("spec").contains("quadrature"))
    spec.quadrature = json["spec"]["quadrature"].get<int>();
  if (json.at("spec").contains("penalty")) spec.penalty = read_penalty(json["spec"]["penalty"]);
  const Design design = Design::from_json(json.at("design"));
  spec.externals = design.spec().externals;
  spec.contrasts = design.spec().contrasts;
  const bool has_zeros = !spec.zero_inflated.empty() || !spec.hurdle.empty();
  require(design.layout().predictors.size() ==
              1U + (has_zeros ? 1 : 0) + (spec.dispersion.empty() ? 0 : 1),
          "the design doesn't match the spec");
  const double power = read_number(json.at("power"));
  auto state = std::make_shared<ModelState>(spec, design, family_for(spec, design.layout(), power));
  state->power = power;
  state->basis = read_basis(json.at("basis"), state->shape);
  state->coefficients = read_vector(json.at("solution"), state->basis->size());
  if (spec.penalty) {
    require(state->family->size() == 1 && design.layout().random.empty(),
            "the model takes no penalty");
  } else {
    state->factor = Factor(read_triangle(json.at("factor"), state->basis->diagonal, *state));
    state->covariance =
        is_robust(spec) ? read_triangle(json.at("sandwich"),
                                        state->shape.absorbs() ? state->basis->diagonal : 0, *state)
                        : state->factor.inverse();
  }
  state->unestimable = read_sparse(json.at("unestimable"), state->shape.size());
  state->success = json.at("success").get<std::string>();
  const auto fingerprint = json.at("fingerprint").get<std::string>();
  std::from_chars(fingerprint.data(), fingerprint.data() + fingerprint.size(), state->fingerprint,
                  16);
  state->estimates = read_estimates(json.at("estimates"));
  if (design.layout().random.empty()) return state;
  state->effects = std::make_shared<const Effects>(read_effects(json.at("effects"), *state));
  for (const Json& doubt : list(json.at("doubts")))
    state->doubts.push_back(read_matrix(doubt, state->basis->size(), state->basis->size()));
  add_spreads(*state);
  return state;
}

}  // namespace

std::string Model::save() const {
  const ModelState& model = *state_;
  if (model.spec.link_distribution) {
    refuse("A model with a link of the caller's own cannot be saved. Use a link that has a name.");
  }
  Json spec;
  for (const auto& [key, member] : kSpecTexts) {
    if (!(model.spec.*member).empty()) spec[key] = model.spec.*member;
  }
  for (const auto& [key, member] : kSpecFlags) {
    if (model.spec.*member) spec[key] = true;
  }
  if (model.spec.power) spec["power"] = *model.spec.power;
  if (model.spec.quadrature) spec["quadrature"] = *model.spec.quadrature;
  if (model.spec.penalty) spec["penalty"] = write_penalty(*model.spec.penalty);
  // A few keys lead, so that the start of the file says what it is.
  Json rest{{"spec", std::move(spec)},
            {"design", model.design.to_json()},
            {"basis", write_basis(*model.basis)},
            {"solution", write_vector(model.coefficients)},
            {"unestimable", write_sparse(model.unestimable)},
            {"power", write_number(model.power)},
            {"success", model.success},
            {"fingerprint", fmt::format("{:016x}", model.fingerprint)},
            {"estimates", write_estimates(model.estimates)}};
  if (!model.spec.penalty) rest["factor"] = write_triangle(model.factor.parts());
  if (is_robust(model.spec)) rest["sandwich"] = write_triangle(model.covariance);
  if (model.effects) {
    rest["effects"] = write_effects(*model.effects);
    rest["doubts"] = Json::array();
    for (const Matrix& doubt : model.doubts) rest["doubts"].push_back(write_matrix(doubt));
  }
  try {
    return fmt::format("{{\"format\":\"{}\",\"version\":{},{}\n", kFormat, kVersion,
                       rest.dump().substr(1));
  } catch (const Json::type_error&) {
    refuse(
        "The model cannot be saved, as a name or a level is not UTF-8. Convert the data's text.");
  }
}

Model Model::load(std::string_view json) {
  try {
    return Model(read_model(parse(json)));
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    damaged(what.substr(what.find(']') + 2));
  }
}

}  // namespace linkfit
