// The window and the labels of every call are those of the forward convolution.

#include <utility>

#include "xla_passes/library_calls/meanings.h"

namespace hlokit::library {
namespace {

struct Form {
  std::vector<WindowDim> window;
  ConvolutionDims labels;
  int64_t groups = 1;
};

int64_t Dilated(int64_t size, int64_t dilation) { return (size - 1) * dilation + 1; }

absl::StatusOr<Value> Convolve(Value input, Value kernel, const Form& form, Attr grouping,
                               ElementType type) {
  return TryEmit(
      input.computation(), Op::kConvolution, {input, kernel},
      {{Attr::kWindow, form.window}, {Attr::kDimLabels, form.labels}, {grouping, form.groups}},
      Shape::Scalar(type));
}

// The gradient of the input is the full convolution of the output's with the reversed filter.
absl::StatusOr<Value> InputGradient(Value dy, Value filter, Form form, const Shape& input) {
  const ConvolutionDims forward = form.labels;
  const auto spatial = std::ssize(form.window);
  for (int64_t i = 0; i < spatial; ++i) {
    WindowDim& dim = form.window[i];
    const int64_t reach = Dilated(dim.size, dim.window_dilation) - 1;
    dim.base_dilation = std::exchange(dim.stride, 1);
    dim.pad_low = reach - dim.pad_low;
    dim.pad_high = input.dim(forward.input_spatial[i]) + reach - dim.pad_low -
                   Dilated(dy.dim(forward.output_spatial[i]), dim.base_dilation);
    dim.reversed = !dim.reversed;
  }
  // From [taps, group, output, input] to [taps, output, group and input].
  filter = Transpose(filter, Join(forward.kernel_spatial,
                                  {forward.kernel_output_feature, forward.kernel_input_feature}));
  const Dims taps(filter.dims().begin(), filter.dims().end() - 2);
  const int64_t outputs = filter.dim(spatial) / form.groups;
  const int64_t inputs = filter.dims().back();
  const Dims tap_dims = OtherDims(static_cast<int>(spatial), {});
  filter = Transpose(Reshape(filter, Join(taps, {form.groups, outputs, inputs})),
                     Join(tap_dims, {spatial + 1, spatial, spatial + 2}));
  form.labels = {forward.output_batch,
                 forward.output_feature,
                 forward.output_spatial,
                 spatial,
                 spatial + 1,
                 tap_dims,
                 forward.input_batch,
                 forward.input_feature,
                 forward.input_spatial};
  return Convolve(dy, Reshape(filter, Join(taps, {outputs, form.groups * inputs})), form,
                  Attr::kFeatureGroupCount, WideType(input.type()));
}

// The gradient of the filter slides the output's over the input, and sums over the batch.
absl::StatusOr<Value> FilterGradient(Value x, Value dy, Form form, const Shape& filter) {
  const ConvolutionDims forward = form.labels;
  Dims reversed;
  for (size_t i = 0; i < form.window.size(); ++i) {
    WindowDim& dim = form.window[i];
    const int64_t reach = Dilated(dim.size, dim.window_dilation) - 1;
    dim.size = dy.dim(forward.output_spatial[i]);
    std::swap(dim.stride, dim.window_dilation);
    dim.pad_high = reach + Dilated(dim.size, dim.window_dilation) -
                   x.dim(forward.input_spatial[i]) - dim.pad_low;
    if (std::exchange(dim.reversed, false)) reversed.push_back(forward.kernel_spatial[i]);
  }
  form.labels = {
      forward.input_feature,        forward.input_batch,           forward.input_spatial,
      forward.output_batch,         forward.output_feature,        forward.output_spatial,
      forward.kernel_input_feature, forward.kernel_output_feature, forward.kernel_spatial};
  HLOKIT_ASSIGN_OR_RETURN(const Value gradient,
                          Convolve(x, dy, form, Attr::kBatchGroupCount, WideType(filter.type())));
  return Reverse(gradient, reversed);
}

// Old dumps have the numbers of the modes.
absl::StatusOr<Value> Activate(Value x, const Config& config) {
  const std::string_view mode = config.Word("activation_mode");
  if (mode.empty() || mode == "kNone" || mode == "0") return x;
  if (mode == "kSigmoid" || mode == "1") return Unary(Op::kLogistic, x);
  if (mode == "kRelu" || mode == "2") return Binary(Op::kMaximum, x, 0);
  if (mode == "kRelu6") return Binary(Op::kMinimum, Binary(Op::kMaximum, x, 0), 6);
  if (mode == "kTanh") return Unary(Op::kTanh, x);
  const Value is_positive = Compare(x, "GT", 0);
  if (mode == "kElu") return Select(is_positive, x, Unary(Op::kExponentialMinusOne, x));
  HLOKIT_REQUIRE(mode == "kLeakyRelu", "the activation ", mode, " is unknown");
  return Select(is_positive, x, x * config.Number("leakyrelu_alpha"));
}

// y = activation(scale * y + side_input_scale * side_input + bias)
absl::StatusOr<Value> Epilogue(Value y, const LibraryCall& call) {
  const Config& config = call.config;
  const Values& in = call.operands;
  const double scale = config.Number("conv_result_scale", 1);
  if (in.size() == 2 && scale == 1) return y;
  if (!IsFloat(y.type())) y = Convert(y, ElementType::kF32);
  y = y * scale;
  if (in.size() > 3) {
    HLOKIT_REQUIRE(in[3].dims() == y.dims(), "its side input needs the shape of its result");
    y = y + Convert(in[3], y.type()) * config.Number("side_input_scale");
  }
  if (in.size() == 2) return y;
  const int64_t feature = call.instruction.convolution_dims().output_feature;
  HLOKIT_REQUIRE(in[2].dims() == Dims{y.dim(feature)},
                 "its bias needs one element for each feature");
  return Activate(y + Broadcast(Convert(in[2], y.type()), y.dims(), {feature}), config);
}

}  // namespace

absl::StatusOr<Values> Convolution(const LibraryCall& call) {
  const Instruction& instruction = call.instruction;
  const Values& in = call.operands;
  const Shape& shape = *call.results[0];
  HLOKIT_REQUIRE(instruction.Find(Attr::kDimLabels) != nullptr &&
                     !call.config.Flag("reordered_int8_nchw_vect"),
                 "its features are packed into vectors");
  const size_t most = call.target.ends_with("ActivationForward") ? 4 : 2;
  HLOKIT_REQUIRE(in.size() >= 2 && in.size() <= most && !IsComplex(shape.type()),
                 "it needs real arrays: an input and a filter, or one of them and a gradient");
  const Form form = {{instruction.window().begin(), instruction.window().end()},
                     instruction.convolution_dims(),
                     instruction.integer(Attr::kFeatureGroupCount, 1)};
  const bool for_input = call.target.ends_with("BackwardInput");
  const bool for_filter = call.target.ends_with("BackwardFilter");
  // This also shows that the shapes of a backward call fit each other.
  const Value like_result = Splat(in[0].computation(), shape.type(), 0, shape.dims());
  const ElementType type = IsInteger(in[0].type()) ? ElementType::kS32 : WideType(in[0].type());
  HLOKIT_ASSIGN_OR_RETURN(
      Value result, Convolve(for_input ? like_result : in[0], for_filter ? like_result : in[1],
                             form, Attr::kFeatureGroupCount, type));
  if (for_input || for_filter) {
    HLOKIT_REQUIRE(result.dims() == in[for_input ? 0 : 1].dims() &&
                       std::ranges::count(form.window, 1, &WindowDim::base_dilation) ==
                           std::ssize(form.window),
                   "its gradient does not fit its window");
    HLOKIT_ASSIGN_OR_RETURN(
        result, (for_input ? InputGradient : FilterGradient)(in[0], in[1], form, shape));
  }
  HLOKIT_ASSIGN_OR_RETURN(result, Epilogue(result, call));
  return Values{Saturated(result, shape.type())};
}

}  // namespace hlokit::library
