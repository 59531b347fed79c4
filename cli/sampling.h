#pragma once

// The options of the commands that draw from a posterior.

#include "command.h"
#include "linkfit/posterior.h"

namespace linkfit::cli {

class Sampling {
 public:
  /// `own`, then these.
  std::vector<Option> after(std::vector<Option> own) {
    own.insert(own.end(),
               {{"--prior", "TERM=PRIOR",
                 "Such as 'Time=normal(0,2.5)'; also student_t, cauchy, flat, half_normal or lkj; "
                 "may be repeated",
                 &priors_},
                {"--chains", "N", "Chains to sample (default: 4)", &chains_},
                {"--draws", "N", "Draws to keep from each chain (default: 1000)", &draws_}});
    return own;
  }

  [[nodiscard]] bool given() const { return !priors_.empty() || chains_ || draws_; }
  [[nodiscard]] SampleOptions options(std::uint64_t seed) const {
    const SampleOptions usual;
    return {priors_, chains_.value_or(usual.chains), draws_.value_or(usual.draws), seed};
  }

 private:
  std::vector<std::string> priors_;
  std::optional<int> chains_;
  std::optional<int> draws_;
};

}  // namespace linkfit::cli
