// Any call of the C API returns a whole result, and never a fault of hlokit's own.

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "integration/c/hlokit.h"
#include "support/check.h"

// The first line is the passes and then the options, between spaces. The rest is the module.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(std::string_view(data, size), absl::MaxSplits('\n', 1));
  const std::vector<std::string> words = absl::StrSplit(parts.first, ' ');
  std::vector<const char*> options;
  for (size_t i = 1; i < words.size(); ++i) options.push_back(words[i].c_str());
  options.push_back(nullptr);

  const HlokitResult* result =
      hlokit_rewrite(parts.second.data(), parts.second.size(), words[0].c_str(), options.data());
  HLOKIT_CHECK(result->code != kHlokitInternal, result->message);
  HLOKIT_CHECK((result->code == kHlokitOk) == (std::strlen(result->message) == 0));
  if (result->code == kHlokitOk) HLOKIT_CHECK(result->module[result->module_size] == '\0');
  for (size_t i = 0; i < result->remark_count; ++i)
    HLOKIT_CHECK(std::strlen(result->remarks[i]->text) > 0);
  for (size_t i = 0; i < result->edit_count; ++i)
    HLOKIT_CHECK(result->edits[i]->computation != nullptr);
  hlokit_result_free(result);
  return 0;
}
