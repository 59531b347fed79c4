#include "sample/beliefs.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "model/parameters.h"
#include "model/random_effects.h"
#include "model/summary.h"

namespace linkfit {
namespace {

using Role = Predictor::Role;
using Transform = Predictor::Transform;

/// The defaults' scales: in units of the predictor, and on the log of a positive parameter.
constexpr double kSlopeScale = 2.5;
constexpr double kInterceptScale = 5;
constexpr double kLogScale = 3;

/// What the defaults need to know of the columns.
class Columns {
 public:
  Columns(const ModelState& model, Pass& pass)
      : shape_(model.shape), readout_(model.shape, *model.basis) {
    const auto cross_products = [&](const BasisPtr& basis) {
      return pass
          .evaluate(
              {.terms = Terms::unit, .basis = basis, .coefficients = Vector::Zero(basis->size())})
          .information;
    };
    inverse_ = Factor(cross_products(model.basis), {}).inverse();
    auto raw =
        std::make_shared<Basis>(Basis{Vector::Zero(shape_.size()), Vector::Ones(shape_.size())});
    raw->use(shape_, model.basis->in_use());
    products_.setZero(shape_.size(), shape_.size());
    products_(raw->columns, raw->columns) = cross_products(raw).whole();

    offsets_.setZero(std::ssize(shape_.predictors));
    pass.each_block({}, [&](Block& block) {
      block.load_response();
      for (std::size_t i = 0; i < block.rows(); ++i) {
        rows_ += block.freq(i);
        for (Index k = 0; k < offsets_.size(); ++k)
          offsets_[k] += block.freq(i) * block.eta()[k][i];
      }
    });
    offsets_ /= rows_;
  }

  /// A belief about the mean predictor of the rows that each constant column marks.
  [[nodiscard]] Belief at_means(const std::string& name, const SparseVector& model,
                                const Start& start, double scale) const {
    Vector weights = Vector::Zero(shape_.size());
    double centre = 0;
    for (const auto [column, value] : model) {
      const int k = shape_.predictor_of(column);
      weights += value * products_.col(column) / products_(column, column);
      centre += value * (start.predictors[k] - offsets_[k]);
    }
    const SparseVector function = to_sparse(weights);
    return {{function.size() > model.size() ? name + ", at the columns' means" : name,
             readout_.of(function)},
            {Prior::Kind::normal, centre, scale}};
  }

  /// One over the spread of the column about its regression on the others. A slope times that
  /// spread is at most the spread of the predictor, however the columns are correlated.
  [[nodiscard]] double slope_unit(int column) const {
    const double unit = std::sqrt(rows_ * inverse_.quadratic_form(readout_.of({{column, 1}})));
    if (!shape_.is_indicator(column) || !shape_.predictors[shape_.predictor_of(column)].unit_free)
      return unit;
    // A rare level is no likelier to have vast odds, so it counts as one that half the rows have.
    const double share = products_(column, column) / rows_;
    return unit * 2 * std::sqrt(share * std::max(1 - share, share / 4));
  }

 private:
  const Shape& shape_;
  Readout readout_;
  BlockMatrix inverse_;
  Matrix products_;  ///< X'X of the model's own columns
  Vector offsets_;   ///< their means
  double rows_ = 0;
};

std::vector<double> units_of(const ModelState& model, const ResponseSummary& response,
                             const Start& start) {
  const double spread =
      response.variance() > 0 ? std::sqrt(response.variance()) : std::abs(response.mean);
  std::vector<double> units;
  for (const Shape::Part& part : model.shape.predictors) {
    const double unit = spread / std::abs(model.family->link().at(start.predictors[0]).slope);
    units.push_back(!part.unit_free && std::isnormal(unit) ? unit : 1);
  }
  return units;
}

Unknown log_of(Unknown unknown) {
  unknown.name = fmt::format("log({}{})", unknown.name,
                             unknown.transform == Transform::one_plus_exp ? " - 1" : "");
  unknown.transform = Transform::none;
  return unknown;
}

Belief usual_dispersion(const Unknown& unknown, const Family& family,
                        const ResponseSummary& response, const Start& start) {
  double dispersion =
      response.sum_of_squares / response.count / family.variance({start.predictors});
  if (!std::isnormal(dispersion)) dispersion = 1;
  if (unknown.name == "sigma")
    return {unknown, {Prior::Kind::half_student_t, 0, std::sqrt(dispersion), 3}};
  return {log_of(unknown), {Prior::Kind::normal, std::log(dispersion), kLogScale}};
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

/// One way to name a belief in a prior.
struct Handle {
  std::string name;
  Unknown about;
  Belief* belief;
};

void give(const Handle& handle, const Prior& prior) {
  const Unknown& about = handle.about;
  const bool correlation = about.spread && about.spread->is_correlation();
  if (correlation != (prior.kind == Prior::Kind::lkj)) {
    refuse(
        "{} cannot have the prior {}. Correlations, and nothing else, take lkj, as in "
        "'cor(group)=lkj(2)'.",
        about.name, prior.text());
  }
  if (prior.is_positive() && !about.spread && about.transform == Transform::none) {
    refuse("{} may be negative, and {} is for a scale. Give it normal, student_t, cauchy or flat.",
           about.name, prior.text());
  }
  *handle.belief = {about, prior, true};
}

}  // namespace

Beliefs::Beliefs(const ModelState& model, Pass& pass, const ResponseSummary& response,
                 std::span<const TermPrior> given) {
  const Shape& shape = model.shape;
  const Start start = model.family->start(response);
  const Columns columns(model, pass);
  const std::vector<Parameter> parameters = parameters_of(shape, *model.family);
  const std::vector<Unknown> unknowns = parameters_of(model);
  units = units_of(model, response, start);
  fixed.reserve(unknowns.size());  // the handles point into these
  spreads.reserve(unknowns.size());
  std::vector<Handle> handles;
  std::vector<Handle> slopes;

  for (std::size_t j = 0; j < unknowns.size(); ++j) {
    Unknown own = unknowns[j];
    if (own.is_aliased()) continue;
    if (own.spread) {
      const mixed::Spread& spread = *own.spread;
      const GroupEffects& effects = (*model.effects)[spread.grouping];
      const double unit =
          units[effects.columns[spread.first].predictor] * effects.coding.row(spread.first).norm();
      if (spread.is_correlation()) {
        const std::string printed = own.name;
        own.name = fmt::format("{}cor({})", prefix_of(spread.role), spread.group);
        if (!spreads.back().about.spread->is_correlation()) {
          spreads.push_back({own, {Prior::Kind::lkj}});
          handles.push_back({own.name, own, &spreads.back()});
        }
        handles.push_back({printed, own, &spreads.back()});
        continue;
      }
      spreads.push_back({own, {Prior::Kind::half_student_t, 0, kSlopeScale * unit, 3}});
      handles.push_back({own.name, own, &spreads.back()});
      continue;
    }
    if (j == parameters.size()) {
      fixed.push_back(usual_dispersion(own, *model.family, response, start));
    } else if (const int column = parameters[j].model.back().index;
               own.transform != Transform::none) {
      fixed.push_back(columns.at_means(log_of(own).name, parameters[j].model, start, kLogScale));
    } else if (const double unit = units[shape.predictor_of(column)]; shape.in_constant(column)) {
      fixed.push_back(
          columns.at_means(own.name, parameters[j].model, start, kInterceptScale * unit));
    } else {
      fixed.push_back(
          {own, {Prior::Kind::normal, 0, kSlopeScale * unit * columns.slope_unit(column)}});
      if (parameters[j].role == Role::main) slopes.push_back({"", own, &fixed.back()});
    }
    handles.push_back({own.name, own, &fixed.back()});
    if (own.transform != Transform::none)
      handles.push_back({log_of(own).name, log_of(own), &fixed.back()});
  }

  for (const auto& [term, prior] : given) {
    for (const Handle& handle : term.empty() ? std::span(slopes) : std::span<Handle>())
      give(handle, prior);
  }
  for (const auto& [term, prior] : given) {
    if (std::ranges::count(given, term, &TermPrior::term) > 1)
      refuse("There are two priors for {}. Give one.", term.empty() ? "the slopes" : term);
    bool found = term.empty();
    for (const Handle& handle : handles) {
      if (without_spaces(handle.name) != without_spaces(term)) continue;
      give(handle, prior);
      found = true;
    }
    if (!found) unknown_terms.emplace_back(term, suggest(term, cells_of(handles, &Handle::name)));
  }
}

double Beliefs::at(const Vector& point, Vector& slopes) const {
  double total = 0;
  for (const auto& [about, prior, given] : fixed) {
    const double sum = dot(about.function, point);
    auto [value, slope] = prior.at(transformed(about.transform, sum));
    if (about.transform != Transform::none) {  // the density of the log
      value += sum;
      slope = (slope * std::exp(sum)) + 1;
    }
    total += value;
    for (const auto [index, weight] : about.function) slopes[index] += slope * weight;
  }
  return total;
}

Matrix Beliefs::curvature(Index size) const {
  Matrix sum = Matrix::Zero(size, size);
  for (const auto& [about, prior, given] : fixed) {
    const double bend = about.transform == Transform::none ? prior.curvature() : 1;
    for (const Entry& a : about.function) {
      for (const Entry& b : about.function) sum(a.index, b.index) += bend * a.value * b.value;
    }
  }
  return sum;
}

ResultTable Beliefs::table() const {
  std::vector<Belief> all = fixed;
  all.append_range(spreads);
  return {"priors",
          "Priors",
          {{"term", "Term", cells_of(all, [](const Belief& own) { return own.about.name; })},
           {"prior", "Prior", cells_of(all, [](const Belief& own) { return own.prior.text(); })},
           {"source", "Source", cells_of(all, [](const Belief& own) {
              return std::string(own.given ? "given" : "default");
            })}}};
}

}  // namespace linkfit
