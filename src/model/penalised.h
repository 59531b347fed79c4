#pragma once

// What a penalised fit and a path of them share.

#include <memory>

#include "model/fitting.h"
#include "path/trace.h"

namespace linkfit {

/// Refuses the options that don't go with the spec's penalty, if it has one.
void check_penalty_options(const Spec& spec);

/// Refuses a spec with a penalty, for work that rests on a maximum of the likelihood.
void require_no_penalty(const Spec& spec);

struct TraceOptions {
  net::Schedule schedule;
  bool must_finish = true;  ///< otherwise only the first lambda must have a minimum
};

/// Refuses a model that takes no penalty, and throws `FitError` for a missing minimum.
net::Trace trace_of(const Spec& spec, const LearntDesign& learnt, const View& view,
                    Workers& workers, const TraceOptions& options);

/// Why there is no fit at the lambda.
std::string no_minimum(double lambda, const Family& family);

/// All that the models of a trace have in common.
ModelState penalised_blank(const Spec& spec, const LearntDesign& learnt, const View& view,
                           const net::Trace& trace);
std::shared_ptr<ModelState> penalised_model(const ModelState& blank, const net::Trace& trace,
                                            const net::Minimum& minimum);

/// Not counting the intercept.
int nonzero_in(const net::Minimum& minimum, const ModelState& model);

/// The lines of a heading that describe the penalty.
std::vector<Line> penalty_lines(const ElasticNet& penalty);

}  // namespace linkfit
