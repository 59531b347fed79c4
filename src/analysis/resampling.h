#pragma once

#include <memory>
#include <string>

#include "analysis/rowset.h"

namespace linkfit {

/// A way to make new data like a study's own.
class Resampler {
 public:
  explicit Resampler(Rowset rowset) : rowset_(std::move(rowset)) {}
  virtual ~Resampler() = default;

  [[nodiscard]] const Rowset& rowset() const { return rowset_; }
  /// Makes a variant of the rowset into one draw. `room` is kept from one call to the next.
  virtual void draw(Random& random, std::vector<double>& room, Variant& variant) const = 0;

 private:
  Rowset rowset_;
};

/// `kind` is `rows`, `clusters` or `parametric`. Refuses one that the model doesn't allow. The
/// study must outlive the resampler.
std::unique_ptr<Resampler> make_resampler(const Study& study, const std::string& kind);

}  // namespace linkfit
