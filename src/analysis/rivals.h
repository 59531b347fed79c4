#pragma once

// What any comparison of models starts with.

#include <span>

#include "model/fitting.h"

namespace linkfit {

void check_rival_count(std::size_t models);

/// A result whose table `models` names each. Refuses models whose likelihoods can't be compared.
Result describe_rivals(const std::vector<const ModelState*>& models);

/// The rows that all of some models can use.
struct CommonRows {
  CommonRows(std::span<const Spec> specs, const Source& data, const Control& control);

  /// Says how many were left out, if any.
  void note(Result& result) const;

  std::vector<DesignSpec> designs;  ///< for each model

 private:
  std::size_t common_ = 0;
  std::size_t most_ = 0;
};

}  // namespace linkfit
