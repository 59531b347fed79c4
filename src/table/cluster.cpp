#include "linkfit/cluster.h"

#include "base/errors.h"

namespace linkfit {
namespace {

[[noreturn]] void refuse_remote_rows() {
  refuse(
      "This needs the rows in memory, and they are on a cluster, which serves only fit, anova and "
      "drop1. Collect them, or a sample of them.");
}

}  // namespace

const std::vector<Field>& Cluster::fields() const { refuse_remote_rows(); }

void Cluster::scan(const std::function<void(const Batch&)>& /*visit*/) const {
  refuse_remote_rows();
}

}  // namespace linkfit
