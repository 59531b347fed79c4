#pragma once

// What the families make of their predictors, in SQL.

#include <vector>

#include "base/sql.h"
#include "model/state.h"

namespace linkfit {

using SqlList = std::vector<sql::Sql>;

/// As `Link::at`. Refuses a link of the caller's own.
sql::Sql inverse_link_in_sql(const ModelState& model, const sql::Sql& eta);
/// The log of `Family::mean`.
sql::Sql log_mean_in_sql(const ModelState& model, const SqlList& eta);
/// Of each class.
SqlList chances_in_sql(const ModelState& model, const SqlList& eta);
/// As `Family::to_limit`.
SqlList limits_in_sql(const ModelState& model, SqlList eta, const SqlList& drift);

}  // namespace linkfit
