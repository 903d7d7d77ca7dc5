// batch-norm-training(x, scale, offset)                   -> (y, mean, variance)
// batch-norm-inference(x, scale, offset, mean, variance)  -> y
// batch-norm-grad(x, scale, mean, variance, dy)           -> (dx, dscale, doffset)
//
// with y = (x - mean) / sqrt(variance + epsilon) * scale + offset, feature by feature.

#include <cstdint>
#include <vector>

#include "absl/strings/numbers.h"
#include "support/check.h"
#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/structure.h"

namespace hlokit::expand {
namespace {

// XLA holds it as an f32.
float EpsilonOf(const Instruction& op) {
  float epsilon = 0;
  HLOKIT_CHECK(absl::SimpleAtof(op.text(Attr::kEpsilon), &epsilon));
  return epsilon;
}

class BatchNorm {
 public:
  BatchNorm(const Instruction& op, Value x)
      : x_(x), feature_(op.integer(Attr::kFeatureIndex)), epsilon_(EpsilonOf(op)) {
    for (int d = 0; d < x.rank(); ++d) {
      if (d == feature_) continue;
      others_.push_back(d);
      samples_ *= x.dim(d);
    }
  }

  Value Normalize(Value scale, Value offset, Value mean, Value variance) const {
    const Value centred = x_ - Spread(mean);
    const Value scaled = centred * Spread(scale * InverseDeviation(variance));
    return scaled + Spread(offset);
  }

  // Two passes, because the mean of the squares less the square of the mean cancels badly.
  Values Train(Value scale, Value offset) const {
    const Value mean = Store(Sum(x_, others_) / samples_, "mean");
    const Value centred = x_ - Spread(mean);
    const Value variance = Store(Sum(centred * centred, others_) / samples_, "variance");
    return {Normalize(scale, offset, mean, variance), mean, variance};
  }

  // With z the normalized x:  dx = (dy - mean(dy) - z mean(dy z)) scale / deviation.
  Values Gradient(Value scale, Value mean, Value variance, Value dy) const {
    const Value inverse = InverseDeviation(variance);
    const Value centred = x_ - Spread(mean);
    const Value z = centred * Spread(inverse);
    const Values sums = Store({Sum(dy * z, others_), Sum(dy, others_)}, "sums");
    const Value along_z = z * Spread(sums[0] / samples_);
    const Value rest = dy - Spread(sums[1] / samples_) - along_z;
    return {rest * Spread(scale * inverse), sums[0], sums[1]};
  }

 private:
  Value Spread(Value per_feature) const { return Broadcast(per_feature, x_.dims(), {feature_}); }
  Value InverseDeviation(Value variance) const { return Unary(Op::kRsqrt, variance + epsilon_); }

  Value x_;
  int64_t feature_;
  double epsilon_;
  Dims others_;
  int64_t samples_ = 1;
};

}  // namespace

Values ExpandBatchNorm(const Instruction& op, const Values& operands) {
  Values in;
  for (const Value operand : operands) in.push_back(Convert(operand, WideType(operands[0].type())));
  const BatchNorm norm(op, in[0]);
  Values results = op.op() == Op::kBatchNormTraining ? norm.Train(in[1], in[2])
                   : op.op() == Op::kBatchNormGrad
                       ? norm.Gradient(in[1], in[2], in[3], in[4])
                       : Values{norm.Normalize(in[1], in[2], in[3], in[4])};
  const std::vector<const Shape*> shapes = op.shape().leaves();
  for (size_t i = 0; i < results.size(); ++i) results[i] = Convert(results[i], shapes[i]->type());
  return results;
}

}  // namespace hlokit::expand
