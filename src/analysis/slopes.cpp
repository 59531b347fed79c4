// Average marginal effects: the data is altered in one column, in two ways, and the difference of
// the mean responses is averaged over the rows. For a number that is a central difference, which
// goes through every term that reads the column.

#include <algorithm>
#include <cmath>

#include "analysis/effects.h"
#include "analysis/submodels.h"
#include "base/buffer.h"
#include "base/errors.h"
#include "base/probability.h"
#include "model/random_effects.h"
#include "model/summary.h"
#include "model/wald.h"
#include "pass/row_terms.h"
#include "solve/refit.h"

namespace linkfit {
namespace {

/// A source with one column replaced.
class Altered final : public Source {
 public:
  /// Makes the new column from the old, for a batch that starts at `first_row` and is to own it.
  using Alter = std::function<Column(const Column&, std::size_t first_row, Batch&)>;

  Altered(const Source& source, const std::string& name, Alter alter)
      : source_(source),
        index_(std::ranges::find(source.fields(), name, &Field::name) - source.fields().begin()),
        alter_(std::move(alter)) {
    if (source.resident() != nullptr) scan([&](const Batch& batch) { batches_.push_back(batch); });
  }

  [[nodiscard]] const std::vector<Field>& fields() const override { return source_.fields(); }
  [[nodiscard]] const std::vector<Batch>* resident() const override {
    return source_.resident() != nullptr ? &batches_ : nullptr;
  }
  void scan(const std::function<void(const Batch&)>& visit) const override {
    std::size_t first_row = 0;
    source_.scan([&](const Batch& batch) {
      Batch own = batch;
      own.columns[index_] =
          alter_(batch.columns[index_], std::exchange(first_row, first_row + batch.rows), own);
      visit(own);
    });
  }

 private:
  const Source& source_;
  std::size_t index_;
  Alter alter_;
  std::vector<Batch> batches_;
};

/// Weighted sums of the mean response over the fitted rows.
class Averager {
 public:
  Averager(const Study& study, const Inputs& inputs, const Question& question)
      : study_(study),
        question_(question),
        counts_(inputs.counts()),
        plain_(widened(study.shape(), study.maximum().point,
                       std::vector<bool>(study.shape().size(), true))) {
    if (study.fitting().learnt.rows.kept < counts_.size())
      fitted_ =
          std::make_shared<const std::vector<std::uint8_t>>(study.fitting().learnt.frames.kept());
  }

  /// A column for each class, or one: the gradient in the scaled coefficients, and last the
  /// average. Each row is divided by its entry in `divisors`, if there are any.
  Matrix of(const Source& data, std::span<const double> divisors, Workers& workers) const {
    const Frames frames = study_.model().design.apply(data, workers, {}, fitted_);
    Pass pass(frames, study_.shape(), study_.family(), {}, workers);

    const Index size = study_.shape().size();
    Matrix averages(size + 1, std::ssize(question_.arguments));
    for (Index c = 0; c < averages.cols(); ++c) {
      const Sums sums = pass.add_up(
          {.ask = Ask::score, .basis = plain_.basis, .coefficients = plain_.coefficients},
          [&](Block& block) {
            write_means(question_.arguments[c], block);
            const RowTerms terms = block.terms();
            for (std::size_t i = 0; i < block.rows(); ++i) {
              const std::size_t row = block.source_row(i);
              const double weight = divisors.empty() ? counts_[row] : counts_[row] / divisors[row];
              terms.value[i] *= weight;
              for (std::size_t k = 0; k < study_.family().size(); ++k) terms.score(k)[i] *= weight;
            }
          });
      averages.col(c) << plain_.basis->scaled_from_solver(sums.score), sums.value;
    }
    return averages / study_.estimates().nobs;
  }

 private:
  /// Each row's mean as its value, with the derivatives as its scores.
  void write_means(double argument, Block& block) const {
    clear_row_terms(block);
    const Family& family = study_.family();
    const RowTerms terms = block.terms();
    if (family.traits().link_gives_mean) {
      Curves means;
      for (std::size_t first = 0; first < block.rows(); first += kFamilyRows) {
        family.link().mean(std::min(kFamilyRows, block.padded() - first), block.eta()[0] + first,
                           means);
        std::copy_n(means.value, std::min(kFamilyRows, block.rows() - first), terms.value + first);
        std::copy_n(means.slope, std::min(kFamilyRows, block.rows() - first),
                    terms.score(0) + first);
      }
      return;
    }
    std::vector<double> eta(family.size());
    for (std::size_t i = 0; i < block.rows(); ++i) {
      for (std::size_t k = 0; k < eta.size(); ++k) eta[k] = block.eta()[k][i];
      const Prediction mean = question_.target->predict(question_.target->at(eta, argument), 1, 0);
      terms.value[i] = mean.fit;
      if (!(mean.std_error > 1e-15 * mean.fit)) continue;  // a chance of 0 or 1
      question_.target->gradient(eta, argument, {terms.score(0) + i, terms.stride});
      for (std::size_t k = 0; k < eta.size(); ++k)
        terms.score(k)[i] =
            std::isfinite(terms.score(k)[i]) ? terms.score(k)[i] * mean.std_error : 0;
    }
  }

  const Study& study_;
  const Question& question_;
  std::span<const double> counts_;
  Point plain_;
  RowMask fitted_;
};

/// One pass: an input at one of its settings, or moved to one side of where it is.
struct Alteration {
  Input const* input;
  int setting;    ///< or the side
  bool possible;  ///< a number has no slope across a step
  Matrix averages{};
};

bool has_levels(const Input& input) { return input.categorical || input.binary; }

void average(const Study& study, const Averager& averager, std::size_t rows, Alteration& alteration,
             Workers& workers) {
  const Input& input = *alteration.input;
  // The error is about this share squared, plus the noise in the means' gradient over the share.
  // Unless the link gives that gradient, it is a difference itself.
  const double share = study.family().traits().link_gives_mean ? 1e-4 : 1e-3;
  std::vector<double> widths(has_levels(input) ? 0 : rows);
  const Altered data(
      study.data(), input.field.name, [&](const Column& old, std::size_t first_row, Batch& batch) {
        if (input.categorical)
          return input.column(std::vector<std::int32_t>(batch.rows, alteration.setting), batch);
        const std::shared_ptr<double> moved = allocate<double>(batch.rows);
        batch.owners.push_back(moved);
        const double* x = read_numbers(old, {0, batch.rows}, moved.get());
        for (std::size_t i = 0; i < batch.rows && !input.binary; ++i) {
          // A positive number may be under a log, and then its own size is its scale.
          const double scale = input.positive ? std::min(x[i], input.spread) : input.spread;
          const double step =
              std::max({share * scale, 1e-10 * input.spread, 1e-12 * std::abs(x[i])});
          widths[first_row + i] = (x[i] + step) - (x[i] - step);
          moved.get()[i] = x[i] + (alteration.setting * step);
        }
        if (input.binary) std::fill_n(moved.get(), batch.rows, alteration.setting);
        return Column{Storage::float64, moved.get()};
      });
  try {
    alteration.averages = averager.of(data, widths, workers);
  } catch (const InputError&) {  // a term has no value there, as sqrt(x) has none below 0
    alteration.averages = {};
  }
}

struct Slope {
  std::string term;
  std::string outcome;
  std::string change;
  double estimate = kUndefined;
  double error = kUndefined;
  double df = kUndefined;
};

/// Under separation the mean jumps as a number passes some value, if the number's coefficient runs
/// off. In an interaction, an open sign may only mean that some level is at its limit throughout.
bool has_jump(const Study& study, const Input& input) {
  std::optional<Separation>& separation = study.maximum().separation;
  if (!separation) return false;
  const Outline outline = study.model().design.outline();
  const auto reads = [&](int variable) {
    return std::ranges::contains(outline.variables[variable].inputs, input.field.name);
  };
  std::vector<bool> columns(study.shape().size());
  bool interacts = false;
  for (std::size_t formula = 0; formula < outline.terms.size(); ++formula) {
    for (const Outline::Term& term : outline.terms[formula]) {
      if (std::ranges::none_of(term.variables, reads)) continue;
      set_term(study.shape(), formula, term, true, columns);
      interacts |= term.variables.size() > 1;
    }
  }
  const std::vector<Predictor>& predictors = study.family().traits().predictors;
  for (int column = 0; column < study.shape().size(); ++column) {
    if (!columns[column] ||
        predictors[study.shape().predictor_of(column)].role == Predictor::Role::dispersion)
      continue;
    const double fate = separation->fate_of({{column, 1}});
    if (std::isinf(fate) || (std::isnan(fate) && !interacts)) return true;
  }
  return false;
}

/// `difference` is a column of `Averager::of`.
void estimate(const Study& study, const Vector& difference, Slope& slope) {
  const ModelState& model = study.model();
  const Vector gradient = difference.head(difference.size() - 1);
  if (!(std::abs(dot(model.unestimable, gradient)) <= 1e-6 * gradient.lpNorm<1>())) return;
  slope.estimate = difference[gradient.size()];
  const SparseVector weights = Readout(model.shape, *model.basis).of_scaled(to_sparse(gradient));
  slope.error = std::sqrt(std::max(covariance_of(model, {weights})(0, 0), 0.0));
  slope.df = model.test_df(weights);
  // With every row at its limit, the difference rests on which of many directions was taken.
  if (study.maximum().separation && model.basis->size() == 0)
    slope.estimate = slope.error = kUndefined;
}

std::vector<Slope> slopes_of(const Study& study, const Question& question,
                             const std::vector<Alteration>& alterations) {
  std::vector<Slope> slopes;
  const Alteration* base = nullptr;
  for (const Alteration& alteration : alterations) {
    const Input& input = *alteration.input;
    if (base == nullptr || base->input != &input) {
      base = &alteration;
      continue;
    }
    Slope slope{input.field.name, "", input.binary ? "0 to 1" : "per unit"};
    if (input.categorical) {
      const std::string& label = input.labels[alteration.setting];
      slope = {input.variable + label, "", fmt::format("{} to {}", input.labels[0], label)};
    }
    for (Index c = 0; c < std::ssize(question.arguments); ++c) {
      slopes.push_back(slope);
      if (question.arguments.size() > 1) slopes.back().outcome = classes_of(study.model())[c];
      if (base->averages.size() > 0 && alteration.averages.size() > 0)
        estimate(study, alteration.averages.col(c) - base->averages.col(c), slopes.back());
    }
  }
  return slopes;
}

}  // namespace

void add_slopes(const Study& study, const Inputs& inputs, const Question& question, double level,
                Result& result) {
  using Style = ResultColumn::Style;
  std::vector<Alteration> alterations;
  for (const Input& input : inputs.all()) {
    if (!input.in_terms) continue;
    const int settings = input.categorical ? static_cast<int>(input.labels.size()) : 2;
    const bool possible = has_levels(input) || !(input.stepped || has_jump(study, input));
    for (int j = 0; j < settings; ++j)
      alterations.push_back({&input, has_levels(input) ? j : (2 * j) - 1, possible});
  }
  if (alterations.empty())
    refuse("The formula has no terms, and so no slopes. Put a predictor after the ~.");
  const Averager averager(study, inputs, question);
  study.workers().begin("Averaging", alterations.size());
  study.share(alterations.size(), [&](std::size_t task, Workers& workers) {
    if (alterations[task].possible)
      average(study, averager, inputs.counts().size(), alterations[task], workers);
    workers.advance();
  });
  const std::vector<Slope> slopes = slopes_of(study, question, alterations);

  const double df = study.model().test_df();

  const auto limit = [&](double side) {
    return cells_of(slopes, [&](const Slope& slope) {
      return slope.estimate + (side * interval_multiple(level, slope.df) * slope.error);
    });
  };
  const auto statistic = [](const Slope& slope) { return slope.estimate / slope.error; };
  const auto [lower, upper] = limit_labels(level);
  ResultTable table{
      "slopes",
      "",
      {{"term", "Term", cells_of(slopes, &Slope::term)},
       {"change", "Change", cells_of(slopes, &Slope::change)},
       {"estimate", "Estimate", cells_of(slopes, &Slope::estimate)},
       {"std_error", "Std. error", cells_of(slopes, &Slope::error)},
       {"lower", lower, limit(-1)},
       {"upper", upper, limit(1)},
       {"statistic", std::isinf(df) ? "z" : "t", cells_of(slopes, statistic), Style::statistic},
       {"p_value", "p-value",
        cells_of(slopes,
                 [&](const Slope& slope) { return two_sided_p(statistic(slope), slope.df); }),
        Style::p_value}}};
  if (question.arguments.size() > 1)
    table.columns.insert(table.columns.begin() + 2,
                         {"class", "Class", cells_of(slopes, &Slope::outcome)});
  result.heading.push_back(
      {"Slopes",
       fmt::format("the change in {}, averaged over the rows as they are", question.description)});
  if (study.is_mixed()) result.heading.push_back({"Groups", kTypicalGroup});
  result.tables.push_back(std::move(table));

  std::vector<std::string> missing;
  for (const Slope& slope : slopes) {
    if (std::isnan(slope.estimate) && (missing.empty() || missing.back() != slope.term))
      missing.push_back(slope.term);
  }
  if (missing.empty()) return;
  result.notes.push_back(
      {"not_estimable",
       fmt::format("There is no slope for {}: the mean has a step or an edge in it, "
                   "or the model gives some rows no mean once it is changed. {}.",
                   list_of(missing),
                   study.maximum().separation ? "Mend the separation first" : "Use --means")});
}

}  // namespace linkfit
