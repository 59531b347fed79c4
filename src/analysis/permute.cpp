// Freedman and Lane's test, for any family. Fit the model without the term. If the term does
// nothing, then a row's residual says nothing about the row's predictors, so residuals are dealt
// out to other rows and the term is tested again, with the other terms fitted afresh.
//
// Here a residual is the row's score, and it takes its information along. The statistic is the
// score test, which needs no iteration. In a linear model that is F, and the method is the
// original. For a term that stands alone, it permutes the response, and the test is exact.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "analysis/rowset.h"
#include "analysis/submodels.h"
#include "base/errors.h"
#include "base/rounding.h"
#include "linkfit/analysis.h"
#include "model/summary.h"
#include "pass/row_terms.h"
#include "solve/refit.h"

namespace linkfit {
namespace {

using Role = Predictor::Role;

/// One term's test under any order of the rows.
class Shuffled {
 public:
  Shuffled(const Study& study, const Rowset& rowset, const Point& null,
           const Hypothesis& hypothesis)
      : study_(study), rowset_(rowset) {
    Variant variant(study, rowset, study.workers());
    const std::size_t predictors = study.family().size();
    terms_.resize(static_cast<Index>(predictors * (predictors + 3) / 2),
                  static_cast<Index>(rowset.rows));
    variant.pass().each_block(null, [&](Block& block) {
      write_scores(study.family(), block);
      for (Index j = 0; j < terms_.rows(); ++j) {
        for (std::size_t i = 0; i < block.rows(); ++i)
          terms_(j, static_cast<Index>(block.source_row(i))) = block.terms().score(j)[i];
      }
    });
    const Probe small = probe_among(variant.problem(), null, hypothesis.without);
    const Probe large = probe_among(variant.problem(), null, hypothesis.with);
    pearson_ = small.sums.pearson;
    for (const auto& [from, to] : {std::pair(&small, &small_), std::pair(&large, &large_)}) {
      auto basis = std::make_shared<Basis>(*from->point.basis);
      basis->limit.clear();
      *to = {.basis = basis, .coefficients = Vector::Zero(basis->size())};
    }
  }

  [[nodiscard]] double df() const { return large_.basis->size() - small_.basis->size(); }

  /// Shows the statistic for each order that `deal` makes of the rows, until that returns false.
  template <class Deal, class Use>
  void test(Workers& workers, Deal deal, Use use) const {
    Variant small(study_, rowset_, workers);
    Variant large(study_, rowset_, workers);
    std::vector<std::uint32_t> order(rowset_.rows);
    Matrix dealt(terms_.cols(), terms_.rows());
    const auto explained = [&](Variant& variant, const Request& request) {
      const Sums sums = variant.pass().add_up(request, [&](Block& block) {
        clear_row_terms(block);
        for (Index j = 0; j < dealt.cols(); ++j)
          std::copy_n(&dealt(static_cast<Index>(block.source_row(0)), j), block.rows(),
                      block.terms().score(j));
      });
      return sums.score.dot(
          Factor(sums.information, {.least_ratio = 1e-12, .reflect = true}).solve(sums.score));
    };
    for (std::ranges::iota(order, 0); deal(order);) {
      for (Index j = 0; j < dealt.cols(); ++j) {
        for (Index i = 0; i < dealt.rows(); ++i) dealt(i, j) = terms_(j, order[i]);
      }
      const double whole = explained(large, large_);
      const double gain = std::max(whole - explained(small, small_), 0.0);
      const double df_residual = static_cast<double>(rowset_.rows) - large_.basis->size();
      use(study_.family().size() > 1
              ? gain
              : gain / df() / (std::max(pearson_ - whole, 1e-12 * pearson_) / df_residual));
    }
  }

 private:
  const Study& study_;
  const Rowset& rowset_;
  Matrix terms_;  ///< for each row, its scores and then its informations, as `RowTerms` has them
  double pearson_;
  Request small_;
  Request large_;
};

struct Outcome {
  Role role;
  std::string term;
  double df = kUndefined;
  double statistic = kUndefined;
  double p_value = kUndefined;
};

void run_draws(const Study& study, const Shuffled& shuffled, const PermuteOptions& options,
               Outcome& test) {
  constexpr int kInTask = 100;
  constexpr double kTie = 1e-9;
  test.df = shuffled.df();
  if (test.df == 0) return;
  shuffled.test(
      study.workers(), [first = true](auto&) mutable { return std::exchange(first, false); },
      [&](double statistic) { test.statistic = statistic; });
  if (std::isnan(test.statistic)) return;
  std::atomic<int> extreme = 0;
  study.share(parts_for(options.draws, kInTask), [&](std::size_t task, Workers& workers) {
    int draw = static_cast<int>(task) * kInTask;
    const int end = std::min(draw + kInTask, options.draws);
    const auto deal = [&](std::vector<std::uint32_t>& order) {
      if (draw == end) return false;
      workers.advance();
      Random random = random_stream(options.seed, draw++);
      for (std::size_t left = order.size(); left > 1; --left)
        std::swap(order[left - 1], order[pick_below(left, random)]);
      return true;
    };
    shuffled.test(workers, deal, [&](double statistic) {
      extreme += statistic < test.statistic - (kTie * (1 + test.statistic)) ? 0 : 1;
    });
  });
  test.p_value = (1.0 + extreme) / (1.0 + options.draws);
}

void add_notes(const std::vector<Outcome>& tests, Result& result) {
  std::vector<std::string> idle;
  std::vector<std::string> untested;
  for (const Outcome& test : tests) {
    if (std::isnan(test.statistic)) (test.df == 0 ? idle : untested).push_back(test.term);
  }
  note_idle_terms(idle, result);
  if (untested.empty()) return;
  result.notes.push_back(
      {"no_test", fmt::format("There is no test of {}: a model without it has no fit that can be "
                              "trusted, or no residuals. Try anova with --test wald.",
                              list_of(untested))});
}

}  // namespace

Result permute(const Spec& spec, const Source& data, const PermuteOptions& options,
               const Control& control) {
  using Style = ResultColumn::Style;
  check_draws(options.draws, 1);
  if (!spec.cluster.empty()) {
    refuse(
        "Rows that depend on each other within a cluster can't be permuted freely. Use anova or "
        "confint with --cluster.");
  }
  if (!spec.vcov.empty() && spec.vcov != "model")
    refuse(
        "A permutation test has no use for standard errors. Leave out --vcov, or use anova with "
        "it.");
  Spec own = by_likelihood(spec);
  own.firth = false;  // a score test needs no finite estimate
  const Study study(own, data, control);
  require_fixed(study, "permute", "Test the terms with anova, or use confint --method bootstrap");
  Result result = study.result();
  drop_dispersion_notes(result);
  result.values.insert(result.values.end(),
                       {{"draws", std::int64_t{options.draws}}, seed_value(options.seed)});
  result.heading.push_back(
      {"Tests",
       fmt::format(
           "{} permutations of the residuals, for each term after those that don't contain it",
           options.draws)});

  const std::vector<Hypothesis> hypotheses = hypotheses_of(study, 2);
  const Submodels submodels(study);
  const Rowset rowset(study, true);
  std::vector<Outcome> tests;
  study.workers().begin("Permuting", hypotheses.size() * options.draws);
  for (const Hypothesis& hypothesis : hypotheses) {
    Outcome& test = tests.emplace_back(Outcome{hypothesis.role, hypothesis.term});
    try {
      const Point null = submodels.fit(study.problem(), hypothesis.without).point;
      run_draws(study, Shuffled(study, rowset, null, hypothesis), options, test);
    } catch (const FitError&) {
      test.statistic = kUndefined;
    }
  }
  add_notes(tests, result);
  for (const Role role : {Role::main, Role::dispersion, Role::zero}) {
    std::vector<Outcome> rows = tests;
    std::erase_if(rows, [&](const Outcome& row) { return row.role != role; });
    if (rows.empty()) continue;
    result.tables.push_back(
        {key_for(role, "table"),
         title_of(study.model(), role),
         {{"term", "Term", cells_of(rows, &Outcome::term)},
          {"df", "df", cells_of(rows, &Outcome::df), Style::data},
          {"statistic", study.family().size() > 1 ? "Chi-sq." : "F",
           cells_of(rows, &Outcome::statistic), Style::statistic},
          {"p_value", "p-value", cells_of(rows, &Outcome::p_value), Style::p_value}}});
  }
  return result;
}

}  // namespace linkfit
