#pragma once

// The pass over rows that lie on a cluster. Each request is one round: every partition runs the
// ordinary pass, and the driver merges their sums in order.

#include "formula/remote.h"
#include "linkfit/spec.h"
#include "model/robust.h"

namespace linkfit {

class RemotePass final : public Evaluator {
 public:
  /// The remote must outlive it.
  RemotePass(const Remote& remote, const Spec& spec, const FamilyRecipe& recipe, Workers& workers);

  Sums evaluate(const Request& request) override;
  [[nodiscard]] Meat meat_of_rows(const Point& point, const BlockMatrix& covariance,
                                  int power) const;
  /// A cluster of rows may have some in every partition, so its score is whole only here.
  void for_each_cluster(const Point& point, const UseCluster& use) const;

 private:
  template <class... Arguments>
  std::vector<std::string> ask(const Arguments&... arguments) const;

  const Remote& remote_;
  std::string family_;  ///< what a partition makes it from
  Workers& workers_;
};

}  // namespace linkfit
