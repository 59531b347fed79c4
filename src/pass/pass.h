#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/workers.h"
#include "formula/design.h"
#include "pass/block.h"
#include "pass/coupling.h"
#include "pass/evaluator.h"

namespace linkfit {

/// The evaluator for rows on this machine. For each block, while it is in cache: the predictors
/// from the columns, the row terms from the family, and the sums from both.
class Pass final : public Evaluator {
 public:
  /// Everything must outlive the pass. `value_of_level` is for a response that is a factor.
  Pass(const Frames& frames, const Shape& shape, const Family& family,
       std::span<const double> value_of_level, Workers& workers);

  /// A pass over the same rows, without random effects.
  [[nodiscard]] Pass plain(Workers& workers) const {
    return {frames_, shape_, family_, value_of_level_, workers};
  }
  /// From now on the predictors hold these effects, if there are any.
  Pass& given(std::shared_ptr<const Effects> effects, Groups groups = Groups::own) {
    effects_ = groups == Groups::none ? nullptr : std::move(effects);
    groups_ = groups;
    blocks_.clear();
    return *this;
  }

  Sums evaluate(const Request& request) override;
  /// Must follow a change in which rows the frames have, or in their levels.
  void forget_rows() { crossing_.reset(); }

  /// The same sums for row terms of the caller's own, which `write_terms` puts in each block once
  /// its predictors are set. The response is not loaded.
  Sums add_up(const Request& request, const std::function<void(Block&)>& write_terms);

  /// For results by row: shows each block with its columns loaded and its predictors at the given
  /// coefficients, from several threads at once. `extra` is one more direction, in scaled
  /// coordinates, and `use` also gets its combination for each predictor.
  void each_block(const BasisPtr& basis, const Vector& coefficients, const SparseVector& extra,
                  const std::function<void(Block&, const std::vector<Combination>&)>& use);
  /// A point without a basis loads no columns.
  void each_block(const Point& point, const std::function<void(Block&)>& use) {
    each_block(point.basis ? point.basis : std::make_shared<Basis>(), point.coefficients, {},
               [&](Block& block, const auto&) { use(block); });
  }

 private:
  /// Runs `add(block, slot)` over the sample's blocks. Around each task's blocks come
  /// `begin(slot)` and `merge(slot)`, the latter in the order of the rows.
  template <class Slot, class Begin, class Add, class Merge>
  void sweep(Sample sample, double task_rows, std::vector<Slot>& slots, Begin begin, Add add,
             Merge merge);
  /// The same for a sum that is a small value of its own.
  template <class Part, class Add, class Merge>
  Part reduce(Sample sample, Add add, Merge merge);

  void prepare(const BasisPtr& basis, bool with_silent);
  Sums products(const Request& request);
  template <class Write>
  Sums products(const Request& request, bool with_response, Write write_terms);
  ResponseSummary response();
  Taylor constant(double log_dispersion);
  std::vector<std::vector<double>> numbers(Sample sample);
  Sums open_margins(const Drift& drift);
  std::shared_ptr<const Crossing> cross_factors();

  const Frames& frames_;
  const Shape& shape_;
  const Family& family_;
  std::span<const double> value_of_level_;
  Workers& workers_;
  std::shared_ptr<const Effects> effects_;
  Groups groups_ = Groups::none;
  std::shared_ptr<const Crossing> crossing_;  ///< of a coupled shape, once it has been needed

  // Kept from one request to the next while the basis stays the same.
  std::optional<Plan> plan_;
  std::vector<std::unique_ptr<Block>> blocks_;  ///< of each thread
  std::vector<Combination> coefficients_;
  struct Store {
    std::shared_ptr<double> values;
    std::size_t size = 0;
    double* zeroed(std::size_t count);
  };
  Store total_;
  std::vector<Store> slots_;
};

}  // namespace linkfit
