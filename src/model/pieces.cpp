// The pieces of a model that other programs compute with.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/errors.h"
#include "model/fitting.h"
#include "model/parameters.h"
#include "model/penalised.h"
#include "model/question.h"
#include "model/rows.h"
#include "model/summary.h"
#include "model/wald.h"
#include "pass/row_terms.h"

namespace linkfit {

std::vector<Coefficient> Model::coefficients() const {
  std::vector<Coefficient> all;
  using enum Predictor::Role;
  const Estimates& fit = state_->estimates;
  for (const auto& [role, table] : {std::pair(main, &fit.coefficients),
                                    {dispersion, &fit.dispersion_coefficients},
                                    {zero, &fit.zero_coefficients},
                                    {threshold, &fit.thresholds}}) {
    for (const Coefficient& own : *table)
      all.emplace_back(own).term = full_name(role, own.level, own.term);
  }
  return all;
}

Result Model::covariance() const {
  constexpr std::size_t kMostCoefficients = 10'000;
  const ModelState& model = *state_;
  require_no_penalty(model.spec);
  const std::vector<Coefficient> all = coefficients();
  if (all.size() > kMostCoefficients)
    refuse(
        "The model has {} coefficients, and a covariance matrix takes at most {}. Use the standard "
        "errors.",
        all.size(), kMostCoefficients);
  // The tables' order is that of the parameters, role by role.
  using enum Predictor::Role;
  const std::vector<Parameter> parameters = parameters_of(model.shape, *model.family);
  const Readout readout(model.shape, *model.basis);
  std::vector<SparseVector> functions;
  for (const Predictor::Role role : {main, dispersion, zero, threshold}) {
    for (const Parameter& parameter : parameters) {
      if (parameter.role == role) functions.push_back(readout.of(parameter.model));
    }
  }
  if (functions.size() != all.size())
    refuse(
        "The saved model is damaged (its tables don't match its design). Fit it again and save it "
        "anew.");
  Matrix covariance = covariance_of(model, functions);
  covariance = (covariance + covariance.transpose().eval()) / 2;
  for (Index j = 0; j < covariance.rows(); ++j) {
    if (std::isfinite(all[j].estimate)) continue;
    covariance.row(j).setConstant(kUndefined);
    covariance.col(j).setConstant(kUndefined);
  }
  ResultTable table{"covariance", "", {{"term", "Term", cells_of(all, &Coefficient::term)}}};
  for (Index j = 0; j < covariance.cols(); ++j)
    table.columns.push_back({all[j].term, all[j].term,
                             std::vector(covariance.col(j).begin(), covariance.col(j).end())});
  return {.tables = {std::move(table)}};
}

Result Model::matrix(const Source& data, const Control& control) const {
  const ModelState& model = *state_;
  const PredictorLayout& layout = model.design.layout().predictors[0];
  const std::size_t rows = count_rows(data);
  std::vector<std::vector<double>> columns(layout.column_names.size() - layout.hidden,
                                           std::vector(rows, kUndefined));
  auto basis = std::make_shared<Basis>(
      Basis{Vector::Zero(model.shape.size()), Vector::Ones(model.shape.size())});
  basis->use(model.shape, std::vector<bool>(model.shape.size(), true));
  Workers workers(control);
  const Frames frames = model.design.apply(data, workers);
  Pass(frames, model.shape, *model.family, {}, workers)
      .each_block({basis, Vector::Zero(basis->size())}, [&](const Block& block) {
        for (std::vector<double>& column : columns) {
          for (std::size_t i = 0; i < block.rows(); ++i) column[block.source_row(i)] = 0;
        }
        for (std::size_t i = 0; i < block.rows(); ++i)
          block.for_each_position(0, i, [&](int position, double x) {
            const int column = basis->columns[position] - layout.hidden;
            if (column >= 0) columns[column][block.source_row(i)] = x;
          });
      });

  ResultTable matrix{"matrix", "", {}};
  std::vector<double> terms;
  for (int j = layout.hidden; j < std::ssize(layout.column_names); ++j) {
    matrix.columns.push_back(
        {layout.column_names[j], layout.column_names[j], std::move(columns[j - layout.hidden])});
    const auto before = std::ranges::upper_bound(layout.term_ends, j) - layout.term_ends.begin();
    terms.push_back(layout.intercept && j == 0 ? 0 : static_cast<double>(before + 1));
  }
  Result result;
  result.tables.push_back(std::move(matrix));
  result.tables.push_back(
      {"columns", "", {{"term", "Term", std::move(terms), ResultColumn::Style::data}}});
  return result;
}

Result Model::fitted(const Source& data, const Control& control) const {
  const ModelState& model = *state_;
  const Family& family = *model.family;
  Workers workers(control);
  const LearntDesign learnt =
      Design::learn(design_spec(model.spec), data, Design::Check::always, workers);
  View view(model.spec, learnt, model.family, workers);
  view.require_rows_of(model);

  const std::vector<std::uint8_t> kept = learnt.frames.kept();
  std::vector<std::size_t> places(kept.size());
  std::exclusive_scan(kept.begin(), kept.end(), places.begin(), std::size_t{0});
  ResultTable table{"rows", "", {}};
  for (const char* key :
       {"row", "response", "weight", "freq", "linear_predictor", "fitted", "score", "information"})
    table.columns.push_back({key, key, std::vector<double>(learnt.rows.kept)});
  const bool classes = family.traits().support.type == Support::Type::classes;
  view.pass.given(model.effects).each_block({model.basis, model.coefficients}, [&](Block& block) {
    write_scores(family, block);
    std::vector<double> eta(family.size());
    for (std::size_t i = 0; i < block.rows(); ++i) {
      for (std::size_t k = 0; k < eta.size(); ++k) eta[k] = block.eta()[k][i];
      const bool at_limit =
          !model.basis->limit.empty() && std::abs(block.drift()[0][i]) > model.basis->tie;
      const double y = block.responses().y[i];
      auto column = table.columns.begin();
      for (const double value :
           {static_cast<double>(block.source_row(i) + 1), y, block.weight(i), block.freq(i),
            at_limit ? std::copysign(std::numeric_limits<double>::infinity(), eta[0]) : eta[0],
            classes ? family.cdf(y, {eta}) - family.cdf(y - 1, {eta}) : family.mean({eta}),
            block.terms().score(0)[i], block.terms().information(0, 0)[i]}) {
        std::get<0>(column++->cells)[places[block.source_row(i)]] = value;
      }
    }
  });
  Result result;
  result.tables.push_back(std::move(table));
  return result;
}

std::vector<LinearTerm> Model::linear_terms() const {
  const ModelState& model = *state_;
  const Basis& basis = *model.basis;
  const Vector finite =
      basis.model_from_scaled(model.shape, basis.scaled_from_solver(model.coefficients));
  const Vector direction =
      basis.model_from_scaled(model.shape, to_dense(basis.limit, model.shape.size()));
  std::vector<LinearTerm> terms;
  terms.reserve(model.shape.size());
  for (int column = 0; column < model.shape.size(); ++column)
    terms.push_back({model.shape.name_of(column), model.shape.predictor_of(column), finite[column],
                     direction[column]});
  return terms;
}

std::vector<double> Model::means_at(std::span<const double> predictors,
                                    std::span<const double> drifts) const {
  const ModelState& model = *state_;
  const Family& family = *model.family;
  const std::size_t size = family.size();
  if (predictors.size() % size != 0 ||
      (drifts.size() != predictors.size() && !(drifts.empty() && model.basis->limit.empty())))
    refuse(
        "The model has {} predictors. Give that many for each row, and as many drifts if it is "
        "separated.",
        size);
  const Question question = question_of(model, {});
  const std::size_t rows = predictors.size() / size;
  std::vector<double> means;
  means.reserve(rows * question.arguments.size());
  if (size == 1 && family.traits().link_gives_mean && drifts.empty()) {
    Curves curves;
    for (std::size_t first = 0; first < rows; first += kFamilyRows) {
      const std::size_t count = std::min(kFamilyRows, rows - first);
      alignas(64) double eta[kFamilyRows] = {};
      std::copy_n(&predictors[first], count, eta);
      family.link().mean(kFamilyRows, eta, curves);
      means.insert(means.end(), curves.value, curves.value + count);
    }
    return means;
  }
  std::vector<double> eta(size);
  for (std::size_t row = 0; row < rows; ++row) {
    std::ranges::copy(predictors.subspan(row * size, size), eta.begin());
    const auto moves = [&](double drift) { return std::abs(drift) > model.basis->tie; };
    if (!drifts.empty() && std::ranges::any_of(drifts.subspan(row * size, size), moves))
      family.to_limit(drifts.subspan(row * size, size), model.basis->tie, eta);
    for (const double argument : question.arguments)
      means.push_back(
          question.target->predict(question.target->at(eta, argument), kUndefined, 0).fit);
  }
  return means;
}

}  // namespace linkfit
