#include "formula/expression.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/buffer.h"

namespace linkfit::formula {
namespace {

using Op = Expression::Op;

void collect_inputs(const Expression& expression, std::vector<int>& inputs) {
  if (expression.input >= 0) inputs.push_back(expression.input);
  if (expression.op == Op::summary) return;
  for (const Expression& argument : expression.arguments) collect_inputs(argument, inputs);
}

/// Not inlined, so that its array stays out of the frames of the recursion.
[[gnu::noinline]] void read_keys(const Expression& expression, const Block& block, double* out) {
  const Dictionary& dictionary = block.dictionary(expression.input);
  const auto& keys = expression.op == Op::compared ? dictionary.compared_keys : dictionary.keys;
  std::array<std::int32_t, kBlockRows> codes;
  block.read_codes(expression.input, codes.data());
  for (std::size_t i = 0; i < block.rows.count; ++i) {
    out[i] = codes[i] < 0 ? kMissing : keys[codes[i]];
  }
}

}  // namespace

std::vector<int> inputs_of(const Expression& expression) {
  std::vector<int> inputs;
  collect_inputs(expression, inputs);
  std::sort(inputs.begin(), inputs.end());
  inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
  return inputs;
}

Evaluator::Buffer::Buffer(Evaluator& owner) : owner_(owner) {
  if (owner.lent_ == owner.buffers_.size()) owner.buffers_.push_back(allocate<double>(kBlockRows));
  data_ = owner.buffers_[owner.lent_++].get();
}

const double* Evaluator::evaluate(const Expression& expression, const Block& block, double* out,
                                  std::size_t stride) {
  const std::size_t count = block.rows.count;
  switch (expression.op) {
    case Op::constant:
      std::fill_n(out, count, expression.values[0]);
      break;
    case Op::summary:
      expression.transform->apply(nullptr, count, out, stride, block.reader.words());
      break;
    case Op::input:
    case Op::compared:
      if (block.reader.input(expression.input).kind == Kind::number) {
        const Column& column = block.column(expression.input);
        if (column.validity == nullptr || !block.all_valid(expression.input)) {
          return read_numbers(column, block.rows, out);
        }
        return read_numbers(
            {.storage = column.storage, .values = column.values, .stride = column.stride},
            block.rows, out);
      }
      read_keys(expression, block, out);
      break;
    case Op::map: {
      const Buffer buffer(*this);
      const double* x = evaluate(expression.arguments[0], block, buffer.data());
      expression.kernels[0](x, x, out, count);
      classify_nans(x, x, out, count);
      break;
    }
    case Op::fold:
      fold(expression, block, out);
      break;
    case Op::choose:
      choose(expression, block, out);
      break;
    case Op::columns:
      for (std::size_t j = 0; j < expression.arguments.size(); ++j) {
        double* const own = out + (j * stride);
        const double* values = evaluate(expression.arguments[j], block, own);
        if (values != own) std::copy_n(values, count, own);
      }
      break;
    case Op::transform:
    case Op::basis: {
      const Buffer buffer(*this);
      const double* x = evaluate(expression.arguments[0], block, buffer.data());
      expression.transform->apply(x, count, out, stride, block.reader.words());
      break;
    }
  }
  return out;
}

void Evaluator::fold(const Expression& expression, const Block& block, double* out) {
  const Buffer spare(*this);
  const Buffer operand(*this);
  // The running value alternates between two buffers, and ends in `out`.
  const std::size_t steps = expression.kernels.size();
  const auto target = [&](std::size_t step) {
    return (steps - step) % 2 == 0 ? out : spare.data();
  };
  const double* left = evaluate(expression.arguments[0], block, target(0));
  for (std::size_t step = 1; step <= steps; ++step) {
    const double* right = evaluate(expression.arguments[step], block, operand.data());
    expression.kernels[step - 1](left, right, target(step), block.rows.count);
    classify_nans(left, right, target(step), block.rows.count);
    left = target(step);
  }
}

void Evaluator::choose(const Expression& expression, const Block& block, double* out) {
  const std::array<Buffer, 3> buffers{Buffer(*this), Buffer(*this), Buffer(*this)};
  const double* test = evaluate(expression.arguments[0], block, buffers[0].data());
  const double* yes = evaluate(expression.arguments[1], block, buffers[1].data());
  const double* no = evaluate(expression.arguments[2], block, buffers[2].data());
  for (std::size_t i = 0; i < block.rows.count; ++i) {
    const double if_true = yes[i];
    const double if_false = no[i];
    const double chosen = test[i] != 0 ? if_true : if_false;
    out[i] = std::isnan(test[i]) ? test[i] : chosen;
  }
}

}  // namespace linkfit::formula
