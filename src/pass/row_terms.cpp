#include "pass/row_terms.h"

#include <algorithm>
#include <cmath>

#include "pass/row_variance.h"

namespace linkfit {
namespace {

void likelihood_terms(const Family& family, Curvature curvature, const Block& block) {
  for (std::size_t first = 0; first < block.padded(); first += kFamilyRows) {
    family.terms(block.responses(first), {block.eta()[0] + first, kBlockStride}, curvature,
                 block.terms(first));
  }
}

/// Weights of 1 in the rows that bear on each predictor.
void unit_terms(const Family& family, Block& block) {
  clear_row_terms(block);
  for (std::size_t k = 0; k < family.size(); ++k) {
    double* const w = block.terms().information(k, k);
    std::fill_n(w, block.rows(), 1.0);
    if (!family.traits().predictors[k].ignores_zeros) continue;
    for (std::size_t i = 0; i < block.rows(); ++i) w[i] = block.responses().y[i] > 0 ? 1 : 0;
  }
}

void start_terms(const Family& family, const Start& start, Block& block) {
  unit_terms(family, block);
  const Responses& rows = block.responses();
  const RowTerms out = block.terms();
  const std::size_t count = block.rows();
  for (std::size_t k = 0; k < family.size(); ++k) {
    double* const w = out.information(k, k);
    double* const score = out.score(k);
    const double* eta = block.eta()[k];
    for (const double* factor : {rows.weight, rows.freq}) {
      for (std::size_t i = 0; factor != nullptr && i < count; ++i) w[i] *= factor[i];
    }
    const Family::Guess flat{start.predictors[k],
                             k == 0 ? family.guess(start.mean).information : 1};
    if (k > 0 || start.trust == 0) {
      for (std::size_t i = 0; i < count; ++i) {
        w[i] *= flat.information;
        score[i] = w[i] * (flat.eta - eta[i]);
      }
      continue;
    }
    for (std::size_t i = 0; i < count; ++i) {
      Family::Guess guess = family.guess(start.mean + (start.trust * (rows.y[i] - start.mean)));
      if (!std::isfinite(guess.eta + guess.information)) guess = flat;
      w[i] *= guess.information;
      score[i] = w[i] * (guess.eta - eta[i]);
    }
  }
}

/// Rows within bounds are asked, weakly, to stay; the others to move to the start. Repeating that
/// is a method of alternating projections.
void repair_terms(const Family& family, const Start& start, Block& block) {
  constexpr double kStay = 0.01;
  likelihood_terms(family, Curvature::observed, block);
  const RowTerms out = block.terms();
  double* const outside = block.scratch();
  for (std::size_t i = 0; i < block.rows(); ++i) outside[i] = std::isfinite(out.value[i]) ? 0 : 1;
  clear_row_terms(block);
  for (std::size_t k = 0; k < family.size(); ++k) {
    for (std::size_t i = 0; i < block.rows(); ++i) {
      out.information(k, k)[i] = std::max(outside[i], kStay);
      out.score(k)[i] = outside[i] * (start.predictors[k] - block.eta()[k][i]);
    }
  }
}

void add_barrier(const Family& family, Barrier barrier, const Block& block) {
  const bool ignores_zeros = family.traits().predictors[0].ignores_zeros;
  Curves lower;
  Curves upper;
  for (std::size_t first = 0; first < block.rows(); first += kFamilyRows) {
    const Responses rows = block.responses(first);
    const RowTerms out = block.terms(first);
    family.link().log_tails(rows.count, block.eta()[0] + first, lower, upper);
    for (const auto& [strength, curves] :
         {std::pair(barrier.lower, &lower), std::pair(barrier.upper, &upper)}) {
      for (std::size_t i = 0; strength > 0 && i < rows.count; ++i) {
        if (ignores_zeros && rows.y[i] == 0) continue;
        const double times = strength * (rows.freq != nullptr ? rows.freq[i] : 1);
        out.value[i] += times * curves->value[i];
        out.score(0)[i] += times * curves->slope[i];
        out.information(0, 0)[i] -= times * curves->bend[i];
      }
    }
  }
}

/// The derivative of log|X'WX| in a row's predictor is the row's leverage times that of its log w.
void add_penalty_score(const Family& family, const Penalty& penalty, Block& block) {
  const RowTerms out = block.terms();
  const PerPredictor<double> first_only = block.drift();
  for (std::size_t k = 0; k < family.size(); ++k)
    std::fill_n(first_only[k], block.rows(), k == 0 ? 1 : 0);
  double* const variance = block.scratch();
  row_variances(block, penalty.covariance, {first_only.first, first_only.stride}, variance);
  for (std::size_t k = 0; k < family.size(); ++k) {
    for (std::size_t i = 0; i < block.rows(); ++i) {
      out.score(k)[i] += penalty.share * variance[i] * out.information(0, 0)[i] *
                         family.information_slope(k, block.eta()[0][i]);
    }
  }
}

}  // namespace

void clear_row_terms(Block& block) {
  const RowTerms out = block.terms();
  const std::size_t last = block.plan().parts.size() - 1;
  for (double* column = out.value; column <= out.information(last, last); column += out.stride) {
    std::fill_n(column, block.padded(), 0.0);
  }
}

void write_scores(const Family& family, Block& block) {
  block.load_response();
  likelihood_terms(family, Curvature::reported, block);
}

void write_row_terms(const Family& family, const Request& request, Block& block) {
  if (request.terms == Terms::likelihood) {
    likelihood_terms(family, request.curvature, block);
    if (request.barrier.lower > 0 || request.barrier.upper > 0)
      add_barrier(family, request.barrier, block);
    if (request.penalty) add_penalty_score(family, *request.penalty, block);
  } else if (request.terms == Terms::start) {
    start_terms(family, *request.start, block);
  } else if (request.terms == Terms::repair) {
    repair_terms(family, *request.start, block);
  } else {
    unit_terms(family, block);
  }
}

}  // namespace linkfit
