#include "model/robust.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/errors.h"
#include "formula/tables.h"
#include "model/absorbed_errors.h"
#include "model/remote_pass.h"
#include "pass/row_terms.h"
#include "pass/row_variance.h"

namespace linkfit {
namespace {

constexpr const char* kLeverageNote = "leverage";
constexpr const char* kFewClustersNote = "few_clusters";

constexpr int kMostColumns = 5'000;  // the sandwich is a dense square
constexpr double kFewClusters = 30;

/// Shows the position and the value of each term of row i's score.
template <class Visit>
void for_each_score_entry(const Family& family, const Block& block, std::size_t i, Visit visit) {
  for (std::size_t k = 0; k < family.size(); ++k) {
    const double score = block.terms().score(k)[i];
    block.for_each_position(k, i, [&](int position, double x) { visit(position, x * score); });
  }
}

Matrix meat_of_clusters(const Fitting& fitting, const Point& point, double& clusters) {
  Matrix upper = Matrix::Zero(point.basis->size(), point.basis->size());
  clusters = 0;
  for_each_score(fitting, point, true, [&](const SparseVector& score, double /*times*/) {
    ++clusters;
    for (auto a = score.begin(); a != score.end(); ++a) {
      double* const column = upper.col(a->index).data();
      for (auto b = score.begin(); b <= a; ++b) column[b->index] += a->value * b->value;
    }
  });
  return upper.selfadjointView<Eigen::Upper>();
}

}  // namespace

bool is_robust(const Spec& spec) {
  if (spec.vcov.empty()) return !spec.cluster.empty();
  choice_of("--vcov", spec.vcov, {"model", "HC0", "HC1", "HC2", "HC3"});
  if (!spec.cluster.empty() && spec.vcov != "HC0" && spec.vcov != "HC1") {
    refuse("--vcov {} doesn't go with --cluster. Leave it out, or give HC0 or HC1.", spec.vcov);
  }
  return spec.vcov != "model";
}

Vector row_factors(const Block& block, const Family& family, const BlockMatrix& covariance,
                   int power) {
  Vector factors = Vector::Ones(static_cast<Index>(block.rows()));
  if (power > 0) factors -= row_leverages(block, family, covariance).head(factors.size());
  for (Index i = 0; i < factors.size(); ++i) {
    const double rest = factors[i];
    factors[i] = rest < 1e-10 ? 0 : 1 / (block.freq(i) * (power == 2 ? rest * rest : rest));
  }
  return factors;
}

Meat meat_of_rows(Pass& pass, const Family& family, const Point& point,
                  const BlockMatrix& covariance, int power) {
  std::atomic<std::size_t> exact = 0;
  const auto write_terms = [&](Block& block) {
    write_scores(family, block);
    Vector factors = Vector::Zero(static_cast<Index>(block.padded()));
    auto own = factors.head(static_cast<Index>(block.rows()));
    own = row_factors(block, family, covariance, power);
    exact += (own.array() == 0).count();
    const RowTerms terms = block.terms();
    for (std::size_t k = 0; k < family.size(); ++k) {
      for (std::size_t l = 0; l <= k; ++l) {
        for (Index i = 0; i < factors.size(); ++i)
          terms.information(k, l)[i] = terms.score(k)[i] * terms.score(l)[i] * factors[i];
      }
    }
  };
  const Sums sums =
      pass.add_up({.basis = point.basis, .coefficients = point.coefficients}, write_terms);
  return {sums.information.whole(), exact};
}

void for_each_cluster(const Pass& pass, const Family& family, const Point& point, Workers& workers,
                      const UseCluster& use) {
  constexpr std::size_t kMostSums = 1 << 23;  // more clusters than fit take further passes
  const std::size_t width = std::max(point.basis->size(), 1);
  const std::size_t at_once = kMostSums / width;
  Workers alone = workers.alone();
  formula::KeyMap clusters;
  SparseVector score;
  for (std::size_t first = 0; first == 0 || first < clusters.size(); first += at_once) {
    std::vector<double> sums;
    std::vector<double> met;
    pass.plain(alone).each_block(point, [&](Block& block) {
      write_scores(family, block);
      const double* keys =
          block.product({block.plan().shape.layout->response.cluster}, block.terms().value);
      for (std::size_t i = 0; i < block.rows(); ++i) {
        const std::size_t cluster = clusters.number(keys[i]) - first;  // wraps round if earlier
        if (cluster >= at_once) continue;
        if (cluster == met.size()) met.push_back(keys[i]);
        sums.resize(met.size() * width);
        for_each_score_entry(family, block, i,
                             [own = &sums[cluster * width]](int j, double x) { own[j] += x; });
      }
    });
    for (std::size_t cluster = 0; cluster < met.size(); ++cluster) {
      score.clear();
      for (int j = 0; j < point.basis->size(); ++j) {
        if (const double sum = sums[(cluster * width) + j]; sum != 0) score.push_back({j, sum});
      }
      use(met[cluster], score);
    }
  }
}

void for_each_score(const Fitting& fitting, const Point& point, bool by_cluster,
                    const std::function<void(const SparseVector& score, double times)>& use) {
  const View& view = fitting.view;
  if (by_cluster) {
    const auto once = [&](double /*key*/, const SparseVector& score) { use(score, 1); };
    if (view.remote) return view.remote->for_each_cluster(point, once);
    return for_each_cluster(view.pass, *view.family, point, fitting.workers, once);
  }
  SparseVector score;
  fitting.in_order(point, [&](Block& block) {
    write_scores(*view.family, block);
    for (std::size_t i = 0; i < block.rows(); ++i) {
      score.clear();
      for_each_score_entry(*view.family, block, i,
                           [&](int j, double x) { score.push_back({j, x / block.freq(i)}); });
      use(score, block.freq(i));
    }
  });
}

bool is_about_sandwich(const Note& note) {
  return note.code == kLeverageNote || note.code == kFewClustersNote;
}

Sandwich sandwich_of(Fitting& fitting, const Maximum& maximum, const Estimates& estimates) {
  double df_residual = estimates.df_residual;
  const Spec& spec = fitting.spec;
  const bool absorbs = fitting.view.shape.absorbs();
  if (maximum.point.basis->size() > kMostColumns && !absorbs) {
    refuse(
        "The model has {} columns, and robust errors take at most {}. Absorb the large factors, as "
        "in y ~ x | firm, or use fewer terms.",
        maximum.point.basis->size(), kMostColumns);
  }
  const double count = fitting.view.response.count;
  Sandwich sandwich;
  Matrix meat;
  const int power = spec.cluster.empty() ? std::max(spec.vcov.back() - '1', 0) : 0;
  std::size_t exact = 0;
  if (absorbs) {
    Influences influences = influences_of(fitting, maximum, power);
    meat = std::move(influences.squares);
    sandwich.clusters = influences.clusters;
    df_residual += influences.nested;
  } else if (spec.cluster.empty()) {
    View& view = fitting.view;
    Meat rows = view.remote ? view.remote->meat_of_rows(maximum.point, maximum.covariance, power)
                            : meat_of_rows(view.pass, *view.family, maximum.point,
                                           maximum.covariance, power);
    meat = std::move(rows.squares);
    exact = rows.exact;
  } else {
    meat = meat_of_clusters(fitting, maximum.point, sandwich.clusters);
  }
  if (spec.cluster.empty()) {
    if (spec.vcov == "HC1") meat *= count / df_residual;
    if (exact > 0) {
      sandwich.notes.push_back(
          {kLeverageNote,
           fmt::format("The model fits {} of the rows exactly whatever their response, as "
                       "it does a level with one row. The robust errors of the "
                       "coefficients that rest on them are too small: merge such levels.",
                       exact)});
    }
  } else {
    if (sandwich.clusters < 2) {
      refuse(
          "'{}' is the same in every row, so there is only one cluster. Name a column that "
          "varies, or leave out --cluster.",
          spec.cluster);
    }
    meat *= sandwich.clusters / (sandwich.clusters - 1);
    if (spec.vcov.empty() ? fitting.view.family->traits().quadratic : spec.vcov == "HC1")
      meat *= (count - 1) / df_residual;
    if (sandwich.clusters < kFewClusters) {
      sandwich.notes.push_back(
          {kFewClustersNote,
           fmt::format("With only {} clusters, the errors and p-values tend to be "
                       "too small. Read them as a rough guide.",
                       sandwich.clusters)});
    }
  }
  // A perfect fit has no dispersion, and its errors are 0 or undefined through that.
  const bool perfect = !(estimates.dispersion > 0);
  if (!perfect) meat /= estimates.dispersion;
  if (absorbs) {
    sandwich.covariance = among_reported(fitting.view.shape, *maximum.point.basis, meat);
  } else {
    const Matrix bread = maximum.factor.whole_inverse();
    sandwich.covariance = BlockMatrix::of(perfect ? bread : Matrix(bread * meat * bread));
  }
  return sandwich;
}

}  // namespace linkfit
