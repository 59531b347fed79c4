// Marginal means. The predictors are averaged over a grid of every combination of settings. They
// are sums of terms, so each term needs only the grid of its own columns, and the whole is never
// built.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/effects.h"
#include "analysis/submodels.h"
#include "base/errors.h"
#include "model/summary.h"
#include "model/wald.h"
#include "solve/refit.h"

namespace linkfit {
namespace {

constexpr double kMostCells = 2e6;

/// Every combination of the settings of some inputs, the first varying fastest. The others are at
/// their first setting.
class Grid {
 public:
  Grid(const Inputs& inputs, const std::set<std::size_t>& varied)
      : inputs_(inputs), strides_(inputs.all().size()) {
    for (const std::size_t index : varied) {
      strides_[index] = rows_;
      rows_ *= inputs.all()[index].labels.size();
      if (static_cast<double>(rows_) > kMostCells)
        refuse("A term has over {:.0f} combinations of levels to average over. Use fewer levels.",
               kMostCells);
    }
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] bool varies(std::optional<std::size_t> input) const {
    return input && strides_[*input] > 0;
  }
  [[nodiscard]] std::size_t setting(std::optional<std::size_t> input, std::size_t row) const {
    return varies(input) ? row / strides_[*input] % inputs_.all()[*input].labels.size() : 0;
  }

  [[nodiscard]] Table table() const {
    Batch batch{rows_};
    for (std::size_t index = 0; index < strides_.size(); ++index) {
      std::vector<std::int32_t> settings(rows_);
      for (std::size_t row = 0; row < rows_; ++row)
        settings[row] = static_cast<std::int32_t>(setting(index, row));
      batch.columns.push_back(inputs_.all()[index].column(std::move(settings), batch));
    }
    return {cells_of(inputs_.all(), &Input::field), {std::move(batch)}};
  }

 private:
  const Inputs& inputs_;
  std::vector<std::size_t> strides_;  ///< 0 for an input that doesn't vary
  std::size_t rows_ = 1;
};

/// The scaled columns of all the predictors, averaged for each level of `focal` within each of
/// `within`.
class Averages {
 public:
  Averages(const Study& study, const Inputs& inputs, std::size_t focal,
           std::optional<std::size_t> within)
      : study_(study),
        inputs_(inputs),
        focal_(focal),
        within_(within),
        levels_(inputs.all()[focal].labels.size()),
        plain_(widened(study.shape(), study.maximum().point,
                       std::vector<bool>(study.shape().size(), true))) {
    const std::size_t cells = levels_ * (within ? inputs.all()[*within].labels.size() : 1);
    if (static_cast<double>(cells) * study.shape().size() > 100 * kMostCells)
      refuse("{} means of {} coefficients are too many. Use fewer levels.", cells,
             study.shape().size());
    SparseVector intercepts;
    for (const Shape::Part& part : study.shape().predictors) {
      if (part.layout->intercept) intercepts.push_back({part.first, 1});
    }
    cells_.assign(cells, intercepts);

    // Terms with the same categories share a grid.
    const Outline outline = study.model().design.outline();
    std::map<std::set<std::size_t>, std::vector<bool>> columns_by_grid;
    for (std::size_t formula = 0; formula < outline.terms.size(); ++formula) {
      for (const Outline::Term& term : outline.terms[formula]) {
        std::set<std::size_t> varied;
        for (const int variable : term.variables) {
          for (const std::string& name : outline.variables[variable].inputs)
            varied.insert(inputs.index_of(name));
        }
        std::erase_if(varied,
                      [&](std::size_t index) { return inputs.all()[index].labels.size() == 1; });
        set_term(study.shape(), formula, term, true,
                 columns_by_grid.try_emplace(varied, study.shape().size()).first->second);
      }
    }
    for (const auto& [varied, columns] : columns_by_grid) add(Grid(inputs, varied), columns);
    for (SparseVector& cell : cells_) consolidate(cell);
  }

  [[nodiscard]] const std::vector<SparseVector>& cells() const { return cells_; }

 private:
  void add(const Grid& grid, const std::vector<bool>& columns) {
    const auto place_of = [&](std::size_t level, std::size_t group) {
      return (grid.varies(focal_) ? level : 0) + (grid.varies(within_) ? group * levels_ : 0);
    };
    std::map<std::size_t, SparseVector> sums;
    const Table table = grid.table();
    Workers alone = study_.workers().alone();
    const Frames frames = study_.model().design.apply(table, alone);
    SparseVector row;
    std::size_t seen = 0;
    Pass(frames, study_.shape(), study_.family(), {}, alone).each_block(plain_, [&](Block& block) {
      for (std::size_t i = 0; i < block.rows(); ++i, ++seen) {
        row.clear();
        for (std::size_t k = 0; k < study_.family().size(); ++k) block.append_row(k, i, 1, row);
        SparseVector& sum = sums[place_of(grid.setting(focal_, block.source_row(i)),
                                          grid.setting(within_, block.source_row(i)))];
        std::ranges::copy_if(row, std::back_inserter(sum),
                             [&](const Entry& entry) { return columns[entry.index]; });
      }
    });
    if (seen < grid.rows())
      refuse(
          "A term is missing at some combination of levels and means, so it can't be averaged. Use "
          "--slopes.");
    for (auto& [place, sum] : sums) consolidate(sum);
    const double share = static_cast<double>(sums.size()) / static_cast<double>(grid.rows());
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
      for (const auto [column, value] : sums[place_of(cell % levels_, cell / levels_)])
        cells_[cell].push_back({column, share * value});
    }
  }

  const Study& study_;
  const Inputs& inputs_;
  std::size_t focal_;
  std::optional<std::size_t> within_;
  std::size_t levels_;
  Point plain_;
  std::vector<SparseVector> cells_;
};

/// The predictors of one average row.
struct AverageRow {
  AverageRow(const Study& study, const SparseVector& scaled)
      : eta(study.family().size()), drift(eta.size()), weights(eta.size()) {
    const ModelState& model = study.model();
    const Basis& basis = *model.basis;
    const Readout readout(model.shape, basis);
    const Vector unestimable = to_dense(model.unestimable, model.shape.size());
    for (std::size_t k = 0; k < eta.size(); ++k) {
      SparseVector own = scaled;
      std::erase_if(own, [&](const Entry& entry) {
        return std::cmp_not_equal(model.shape.predictor_of(entry.index), k);
      });
      weights[k] = readout.of_scaled(own);
      eta[k] = dot(weights[k], model.coefficients);
      estimable &= std::abs(dot(own, unestimable)) < 1e-7;
      if (!study.maximum().separation) continue;
      for (Entry& entry : own)
        entry.value = (entry.value / basis.scale[entry.index]) + basis.centre[entry.index];
      const double fate = study.maximum().separation->fate_of(own);
      estimable &= !std::isnan(fate);
      drift[k] = fate == 0 ? 0 : std::copysign(1, fate);
      at_limit |= fate != 0;
    }
    if (at_limit) study.family().to_limit(drift, 0.5, eta);
  }

  std::vector<double> eta;
  std::vector<double> drift;
  std::vector<SparseVector> weights;  ///< of the solver's coefficients
  bool estimable = true;
  bool at_limit = false;
};

void answer(const Study& study, const Target& target, double argument, double level,
            double multiple, AverageRow& row, Mean& mean) {
  const double value = target.at(row.eta, argument);
  if (!row.estimable || std::isnan(value)) return;
  const std::optional<std::size_t> own = target.predictor(argument);
  if (own ? row.drift[*own] != 0 : row.at_limit && std::abs(value) > kAtLimit) {
    mean.value = target.limit(std::copysign(1, value));
    return;
  }
  std::vector<double> slopes(row.eta.size());
  target.gradient(row.eta, argument, {slopes.data(), 1});
  for (std::size_t k = 0; k < slopes.size(); ++k) {
    for (const auto [position, weight] : row.weights[k])
      mean.gradient.push_back({position, slopes[k] * weight});
  }
  consolidate(mean.gradient);
  if (!study.model().doubts.empty())
    multiple = interval_multiple(level, study.model().interval_df(mean.gradient));
  mean.value = target.predict(
      value, std::sqrt(std::max(covariance_of(study.model(), {mean.gradient})(0, 0), 0.0)),
      multiple);
  const double stretch = target.predict(value, 1, 0).std_error;
  for (Entry& entry : mean.gradient) entry.value *= stretch;
}

}  // namespace

std::vector<Mean> marginal_means(const Study& study, const Inputs& inputs, const Question& question,
                                 std::size_t focal, std::optional<std::size_t> within,
                                 double level) {
  const double multiple = interval_multiple(level, study.model().interval_df());
  const Labels& levels = inputs.all()[focal].labels;
  const std::size_t classes = question.arguments.size();
  const Averages averages(study, inputs, focal, within);
  std::vector<Mean> means(averages.cells().size() * classes);
  for (std::size_t cell = 0; cell < averages.cells().size(); ++cell) {
    AverageRow row(study, averages.cells()[cell]);
    const std::size_t group = cell / levels.size();
    for (std::size_t c = 0; c < classes; ++c) {
      Mean& mean = means[(((group * classes) + c) * levels.size()) + (cell % levels.size())];
      mean = {within ? inputs.all()[*within].labels[group] : "",
              classes > 1 ? classes_of(study.model())[c] : "", levels[cell % levels.size()]};
      answer(study, *question.target, question.arguments[c], level, multiple, row, mean);
    }
  }
  return means;
}

}  // namespace linkfit
