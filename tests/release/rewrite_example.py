from pathlib import Path

import hlokit

text = Path("testdata/examples/padded_stencil.hlo").read_text()
result = hlokit.rewrite(text, ["remat-cse", "split-fusions"], split_for="xla")
for remark in result.remarks:
    print(remark.text)
print(result.module)
