#include "hlo/text/attribute_text.h"

#include <algorithm>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/ir/computation.h"
#include "support/check.h"

namespace hlokit {
namespace {

// The separators of `1_1x2_2` stand right after a number; a later `x` starts the next instruction.
bool TryAdjacent(Lexer& lexer, char c) { return lexer.PeekAdjacent() == c && lexer.Try(c); }

bool ReadBool(Lexer& lexer, bool& value) {
  value = lexer.TryWord("true");
  return value || lexer.TryWord("false") || lexer.FailExpecting("true or false");
}

bool ReadSlice(Lexer& lexer, std::vector<SliceDim>& slice) {
  return lexer.Expect('{') && lexer.ListUntil('}', [&] {
    SliceDim& dim = slice.emplace_back();
    return lexer.Expect('[') && lexer.Integer(dim.start) && lexer.Expect(':') &&
           lexer.Integer(dim.limit) && (!lexer.Try(':') || lexer.Integer(dim.stride)) &&
           lexer.Expect(']');
  });
}

bool ReadPadding(Lexer& lexer, std::vector<PadDim>& padding) {
  do {
    PadDim& dim = padding.emplace_back();
    if (!lexer.Integer(dim.low) || !lexer.Expect('_') || !lexer.Integer(dim.high)) return false;
    if (TryAdjacent(lexer, '_') && !lexer.Integer(dim.interior)) return false;
  } while (TryAdjacent(lexer, 'x'));
  return true;
}

bool ReadWindowItem(Lexer& lexer, std::string_view field, WindowDim& dim) {
  if (field == "size") return lexer.Integer(dim.size);
  if (field == "stride") return lexer.Integer(dim.stride);
  if (field == "pad") {
    return lexer.Integer(dim.pad_low) && lexer.Expect('_') && lexer.Integer(dim.pad_high);
  }
  if (field == "lhs_dilate") return lexer.Integer(dim.base_dilation);
  if (field == "rhs_dilate") return lexer.Integer(dim.window_dilation);
  if (field != "rhs_reversal") {
    return lexer.Fail(lexer.Mark(), absl::StrCat("a window has no field '", field, "'"));
  }
  dim.reversed = lexer.Try('1');
  return dim.reversed || lexer.Expect('0');
}

bool ReadWindow(Lexer& lexer, std::vector<WindowDim>& window) {
  if (!lexer.Expect('{')) return false;
  while (!lexer.Try('}')) {
    const size_t start = lexer.Mark();
    const size_t rank = window.size();
    std::string_view field;
    if (!lexer.Name(field) || !lexer.Expect('=')) return false;
    size_t count = 0;
    do {
      if (count == window.size()) window.emplace_back();
      if (!ReadWindowItem(lexer, field, window[count++])) return false;
    } while (TryAdjacent(lexer, 'x'));
    if (rank != 0 && count != rank) {
      return lexer.Fail(
          start, absl::StrCat("the window needs ", rank, " values for ", field, ", found ", count));
    }
  }
  return true;
}

// `labels` holds the two `letters` and the digits from 0 up, each once.
bool DecodeLabels(std::string_view labels, std::string_view letters, int64_t& first,
                  int64_t& second, Dims& spatial) {
  constexpr std::string_view kDigits = "0123456789";
  if (labels.size() < 2 ||
      !std::ranges::is_permutation(labels,
                                   absl::StrCat(letters, kDigits.substr(0, labels.size() - 2)))) {
    return false;
  }
  const auto position = [labels](char label) { return static_cast<int64_t>(labels.find(label)); };
  first = position(letters[0]);
  second = position(letters[1]);
  for (const char digit : kDigits.substr(0, labels.size() - 2)) spatial.push_back(position(digit));
  return true;
}

bool ReadDimLabels(Lexer& lexer, ConvolutionDims& dims) {
  const size_t start = lexer.Mark();
  std::string_view text;
  if (!lexer.Value(text)) return false;
  const size_t bar = text.find('_');
  const size_t arrow = text.find("->");
  return (bar < arrow && arrow != std::string_view::npos &&
          DecodeLabels(text.substr(0, bar), "bf", dims.input_batch, dims.input_feature,
                       dims.input_spatial) &&
          DecodeLabels(text.substr(bar + 1, arrow - bar - 1), "io", dims.kernel_input_feature,
                       dims.kernel_output_feature, dims.kernel_spatial) &&
          DecodeLabels(text.substr(arrow + 2), "bf", dims.output_batch, dims.output_feature,
                       dims.output_spatial)) ||
         lexer.Fail(start,
                    absl::StrCat("expected dim_labels like b01f_01io->b01f, found '", text, "'"));
}

void AppendSliceDim(std::string* out, const SliceDim& dim) {
  absl::StrAppend(out, "[", dim.start, ":", dim.limit);
  if (dim.stride != 1) absl::StrAppend(out, ":", dim.stride);
  *out += ']';
}

void AppendPadding(std::string& out, const std::vector<PadDim>& padding) {
  const bool interior = std::ranges::any_of(padding, &PadDim::interior);
  out += absl::StrJoin(padding, "x", [interior](std::string* text, const PadDim& dim) {
    absl::StrAppend(text, dim.low, "_", dim.high);
    if (interior) absl::StrAppend(text, "_", dim.interior);
  });
}

void AppendWindow(std::string& out, const std::vector<WindowDim>& window) {
  std::vector<std::string> fields;
  const auto add = [&](std::string_view name, auto spell) {
    std::vector<std::string> values;
    values.reserve(window.size());
    for (const WindowDim& dim : window) values.push_back(absl::StrCat(spell(dim)));
    const bool is_default =
        std::ranges::count(values, absl::StrCat(spell(WindowDim()))) == std::ssize(values);
    if (!is_default || (name == "size" && !window.empty())) {
      fields.push_back(absl::StrCat(name, "=", absl::StrJoin(values, "x")));
    }
  };
  add("size", [](const WindowDim& dim) { return dim.size; });
  add("stride", [](const WindowDim& dim) { return dim.stride; });
  add("pad", [](const WindowDim& dim) { return absl::StrCat(dim.pad_low, "_", dim.pad_high); });
  add("lhs_dilate", [](const WindowDim& dim) { return dim.base_dilation; });
  add("rhs_dilate", [](const WindowDim& dim) { return dim.window_dilation; });
  add("rhs_reversal", [](const WindowDim& dim) { return dim.reversed ? 1 : 0; });
  absl::StrAppend(&out, "{", absl::StrJoin(fields, " "), "}");
}

std::string EncodeLabels(std::string_view letters, int64_t first, int64_t second,
                         const Dims& spatial) {
  std::string labels(spatial.size() + 2, '?');
  const auto put = [&labels](int64_t position, char label) {
    if (position >= 0 && position < std::ssize(labels)) labels[position] = label;
  };
  put(first, letters[0]);
  put(second, letters[1]);
  for (size_t i = 0; i < spatial.size(); ++i) put(spatial[i], static_cast<char>('0' + i));
  return labels;
}

void AppendDimLabels(std::string& out, const ConvolutionDims& dims) {
  absl::StrAppend(
      &out, EncodeLabels("bf", dims.input_batch, dims.input_feature, dims.input_spatial), "_",
      EncodeLabels("io", dims.kernel_input_feature, dims.kernel_output_feature,
                   dims.kernel_spatial),
      "->", EncodeLabels("bf", dims.output_batch, dims.output_feature, dims.output_spatial));
}

template <typename Named>
void AppendNames(std::string& out, const AttrValue& value) {
  const auto append_name = [](std::string* text, const Named* named) {
    absl::StrAppend(text, "%", named->name());
  };
  absl::StrAppend(&out, "{", absl::StrJoin(std::get<std::vector<Named*>>(value), ", ", append_name),
                  "}");
}

}  // namespace

bool ReadAttrValue(Lexer& lexer, AttrKind kind, AttrValue& value) {
  switch (kind) {
    case AttrKind::kInteger:
      return lexer.Integer(value.emplace<int64_t>());
    case AttrKind::kBool:
      return ReadBool(lexer, value.emplace<bool>());
    case AttrKind::kDims:
      return lexer.BracedIntegers(value.emplace<Dims>());
    case AttrKind::kWord:
      return !value.emplace<std::string>(lexer.Word()).empty() || lexer.FailExpecting("a word");
    case AttrKind::kString:
      return lexer.String(value.emplace<std::string>());
    case AttrKind::kText: {
      std::string_view text;
      return lexer.Value(text) && !value.emplace<std::string>(text).empty();
    }
    case AttrKind::kSlice:
      return ReadSlice(lexer, value.emplace<std::vector<SliceDim>>());
    case AttrKind::kPadding:
      return ReadPadding(lexer, value.emplace<std::vector<PadDim>>());
    case AttrKind::kWindow:
      return ReadWindow(lexer, value.emplace<std::vector<WindowDim>>());
    case AttrKind::kDimLabels:
      return ReadDimLabels(lexer, value.emplace<ConvolutionDims>(ConvolutionDims()));
    case AttrKind::kComputation:
    case AttrKind::kComputations:
    case AttrKind::kInstructions:
      break;
  }
  FailCheck("names are the parser's to resolve");
}

void AppendAttrValue(std::string& out, AttrKind kind, const AttrValue& value) {
  switch (kind) {
    case AttrKind::kInteger:
      return absl::StrAppend(&out, std::get<int64_t>(value));
    case AttrKind::kBool:
      return absl::StrAppend(&out, std::get<bool>(value) ? "true" : "false");
    case AttrKind::kDims:
      return absl::StrAppend(&out, "{", absl::StrJoin(std::get<Dims>(value), ","), "}");
    case AttrKind::kWord:
    case AttrKind::kText:
      return absl::StrAppend(&out, std::get<std::string>(value));
    case AttrKind::kString:
      return absl::StrAppend(&out, Quoted(std::get<std::string>(value)));
    case AttrKind::kComputation:
      return absl::StrAppend(&out, "%", std::get<Computation*>(value)->name());
    case AttrKind::kComputations:
      return AppendNames<Computation>(out, value);
    case AttrKind::kInstructions:
      return AppendNames<Instruction>(out, value);
    case AttrKind::kSlice:
      return absl::StrAppend(
          &out, "{", absl::StrJoin(std::get<std::vector<SliceDim>>(value), ", ", AppendSliceDim),
          "}");
    case AttrKind::kPadding:
      return AppendPadding(out, std::get<std::vector<PadDim>>(value));
    case AttrKind::kWindow:
      return AppendWindow(out, std::get<std::vector<WindowDim>>(value));
    case AttrKind::kDimLabels:
      return AppendDimLabels(out, std::get<ConvolutionDims>(value));
  }
}

std::string Quoted(std::string_view text) { return absl::StrCat("\"", absl::CEscape(text), "\""); }

}  // namespace hlokit
