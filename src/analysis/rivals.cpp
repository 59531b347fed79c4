#include "analysis/rivals.h"

#include <algorithm>

#include "base/errors.h"
#include "model/robust.h"
#include "model/summary.h"

namespace linkfit {
namespace {

/// A probability and a density are in different units, and so are the densities of two variables.
void check_comparable(const ModelState& one, const ModelState& other) {
  const std::string& response = one.design.layout().response.name;
  const std::string& rival = other.design.layout().response.name;
  if (one.fingerprint != other.fingerprint) {
    if (response != rival) {
      refuse(
          "The responses {} and {} differ, so their likelihoods can't be compared. Give every "
          "model the same response: "
          "--family lognormal stands for a log, and boxcox weighs other powers.",
          response, rival);
    }
    refuse(
        "The models differ in their rows, their weights or the coding of {} ({:.0f} and {:.0f} "
        "observations), so their likelihoods can't be "
        "compared. Fit them to the same rows, with the same options.",
        response, one.estimates.nobs, other.estimates.nobs);
  }
  const Support& a = one.family->traits().support;
  const Support& b = other.family->traits().support;
  const auto is_discrete = [](const Support& support) {
    return support.type != Support::Type::continuous;
  };
  // Of two continuous families that both take a zero, one may give it a probability.
  if (is_discrete(a) != is_discrete(b) ||
      (!is_discrete(a) && a.holds(0) && b.holds(0) && a.lower != b.lower)) {
    refuse(
        "The {} and {} models can't be compared: where one gives a response a probability, the "
        "other gives it a density. "
        "Compare families of one kind, and judge between kinds by their residuals.",
        one.family->traits().name, other.family->traits().name);
  }
  if (!one.spec.weights.empty() && one.family->traits().weights_are_precisions !=
                                       other.family->traits().weights_are_precisions) {
    refuse(
        "The {} and {} models can't be compared with --weights: one takes a weight as a precision, "
        "and the other as a number of copies. If they are copies, use --freq.",
        one.family->traits().name, other.family->traits().name);
  }
  const auto columns = [](const ModelState& model) {
    return model.design.layout().predictors[0].column_names;
  };
  if ((one.is_restricted() || other.is_restricted()) &&
      (one.is_restricted() != other.is_restricted() || columns(one) != columns(other))) {
    refuse(
        "A REML likelihood can only be compared with another of the same main formula. Give the "
        "data too, and the models are refitted by maximum likelihood.");
  }
}

/// The options that tell apart models of one formula and family.
std::string options_of(const ModelState& model) {
  const Spec& spec = model.spec;
  std::string text;
  for (const auto& [label, value, verbatim] :
       {Line{"zero-inflated", spec.zero_inflated}, Line{"hurdle", spec.hurdle},
        Line{"dispersion", spec.dispersion}, Line{"offset", spec.offset},
        Line{"exposure", spec.exposure}, Line{"power", spec.power ? brief(*spec.power) : ""}}) {
    if (!value.empty()) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", label, value);
  }
  return text;
}

ResultTable table_of(const std::vector<const ModelState*>& models) {
  const auto of_model = [&](auto cell) {
    return cells_of(models, [&](const ModelState* model) { return cell(*model); });
  };
  ResultTable table{
      "models",
      "",
      {{"formula", "Formula", of_model([](const ModelState& model) { return model.spec.formula; })},
       {"family", "Family",
        of_model([](const ModelState& model) { return model.family->traits().name; })}}};
  for (ResultColumn column : {ResultColumn{"link", "Link", of_model([](const ModelState& model) {
                                             return model.family->link().name();
                                           })},
                              ResultColumn{"options", "Options", of_model(options_of)}}) {
    const auto& texts = std::get<std::vector<std::string>>(column.cells);
    if (std::ranges::count(texts, texts[0]) < std::ssize(texts))
      table.columns.push_back(std::move(column));
  }
  return table;
}

}  // namespace

void check_rival_count(std::size_t models) {
  constexpr std::size_t kMostModels = 1000;
  if (models >= 2 && models <= kMostModels) return;
  refuse(
      "compare takes 2 to {} models, and got {}. Give several formulas, families or saved models.",
      kMostModels, models);
}

Result describe_rivals(const std::vector<const ModelState*>& models) {
  const double nobs = models[0]->estimates.nobs;
  Result result{.values = {whole_number("nobs", nobs)},
                .heading = {{"Observations", fmt::format("{:.0f}", nobs)}},
                .tables = {table_of(models)}};
  for (std::size_t i = 0; i < models.size(); ++i) {
    const ModelState& model = *models[i];
    for (std::size_t earlier = 0; earlier < i; ++earlier) check_comparable(*models[earlier], model);
    for (const Note& note : model.estimates.notes) {
      if (note.code != "rows_dropped" && !is_about_sandwich(note))
        result.notes.push_back({note.code, fmt::format("Model {}: {}", i + 1, note.message)});
    }
  }
  return result;
}

CommonRows::CommonRows(std::span<const Spec> specs, const Source& data, const Control& control) {
  Workers workers(control);
  auto common = std::make_shared<std::vector<std::uint8_t>>();
  std::vector<std::size_t> counts;
  for (const Spec& spec : specs) {
    const LearntDesign learnt = Design::learn(designs.emplace_back(design_spec(spec)), data,
                                              Design::Check::always, workers);
    counts.push_back(learnt.rows.kept);
    most_ = std::max(most_, learnt.rows.kept + learnt.rows.incomplete);
    const std::vector<std::uint8_t> kept = learnt.frames.kept();
    common->resize(kept.size(), 1);
    std::ranges::transform(*common, kept, common->begin(), std::bit_and());
  }
  common_ = static_cast<std::size_t>(std::ranges::count(*common, 1));
  if (common_ == 0)
    refuse("No row can be used by all the models. Leave out the columns with most missing values.");
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (counts[i] > common_) designs[i].only = common;
  }
}

void CommonRows::note(Result& result) const {
  if (common_ == most_) return;
  result.notes.insert(
      result.notes.begin(),
      {"rows_dropped",
       fmt::format(
           "{} of {} rows {} left out of every model, as at least one model can't use them.",
           most_ - common_, most_, most_ - common_ == 1 ? "was" : "were")});
}

}  // namespace linkfit
