#pragma once

// Requests and sums as bytes, and the sums of some rows joined to those of others.

#include "base/wire.h"
#include "pass/evaluator.h"

namespace linkfit {

void carry(Wire& wire, Vector& vector);
void carry(Wire& wire, Matrix& matrix);
void carry(Wire& wire, Entry& entry);
void carry(Wire& wire, BlockMatrix& matrix);
void carry(Wire& wire, Point& point);
void carry(Wire& wire, Request& request);
void carry(Wire& wire, Sums& sums);

void merge(ResponseSummary& total, const ResponseSummary& part);
void merge(Taylor& total, const Taylor& part);
/// Both answer the same request.
void merge(Sums& total, const Sums& part);

}  // namespace linkfit
