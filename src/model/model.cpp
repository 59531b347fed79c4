#include "linkfit/model.h"

#include <limits>

#include "base/errors.h"
#include "base/probability.h"
#include "model/state.h"

namespace linkfit {

double ModelState::test_df() const {
  const bool estimated = family->traits().dispersion == Family::Dispersion::pearson;
  return estimated ? estimates.df_residual : std::numeric_limits<double>::infinity();
}

double interval_multiple(double level, double df) {
  if (!(level > 0 && level < 1)) {
    refuse("The level {} is not between 0 and 1. For 95% intervals give 0.95.", level);
  }
  return t_quantile((1 + level) / 2, df);
}

const Spec& Model::spec() const { return state_->spec; }
const Estimates& Model::estimates() const { return state_->estimates; }
std::vector<Field> Model::inputs() const { return state_->design.inputs(); }
std::string_view version() { return LINKFIT_VERSION; }

}  // namespace linkfit
