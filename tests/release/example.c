#include <stdio.h>

#include "hlokit.h"

int main(void) {
  static char module[1 << 20];
  const size_t size = fread(module, 1, sizeof module, stdin);
  const char* options[] = {"split_for=xla", "output=text", NULL};
  const HlokitResult* result = hlokit_rewrite(module, size, "split-fusions", options);
  const int failed = result->code != kHlokitOk;
  if (failed) fprintf(stderr, "%s\n", result->message);
  for (size_t i = 0; i < result->remark_count; ++i)
    fprintf(stderr, "%s\n", result->remarks[i]->text);
  fwrite(result->module, 1, result->module_size, stdout);
  hlokit_result_free(result);
  return failed;
}
