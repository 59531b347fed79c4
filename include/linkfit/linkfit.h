#pragma once

// IWYU pragma: begin_exports
#include "linkfit/advice.h"
#include "linkfit/analysis.h"
#include "linkfit/cluster.h"
#include "linkfit/coding.h"
#include "linkfit/control.h"
#include "linkfit/error.h"
#include "linkfit/figure.h"
#include "linkfit/many.h"
#include "linkfit/model.h"
#include "linkfit/named.h"
#include "linkfit/path.h"
#include "linkfit/posterior.h"
#include "linkfit/report.h"
#include "linkfit/result.h"
#include "linkfit/spec.h"
#include "linkfit/spill.h"
#include "linkfit/table.h"
// IWYU pragma: end_exports
