#include "support/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>

#include "absl/cleanup/cleanup.h"
#include "support/byte_size.h"
#include "support/status_macros.h"

namespace hlokit {

absl::StatusOr<std::string> Gunzip(std::string_view bytes, int64_t max_bytes) {
  constexpr int kWithGzipHeader = 16;
  z_stream stream = {};
  if (inflateInit2(&stream, MAX_WBITS + kWithGzipHeader) != Z_OK) {
    return Exhausted("zlib is out of memory");
  }
  const absl::Cleanup end = [&stream] { inflateEnd(&stream); };
  std::string contents;
  std::array<char, 1 << 16> chunk;
  while (true) {
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = std::min(bytes.size(), chunk.size());
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    const int result = inflate(&stream, Z_NO_FLUSH);
    bytes.remove_prefix(reinterpret_cast<const char*>(stream.next_in) - bytes.data());
    const int64_t count = std::ssize(chunk) - stream.avail_out;
    if (std::ssize(contents) + count > max_bytes) {
      return Invalid("this gzip file holds more than ", FormatBytes(max_bytes),
                     ", the limit: unpack it first");
    }
    contents.append(chunk.data(), count);
    if (result == Z_STREAM_END) {
      if (!IsGzip(bytes)) return contents;
      inflateReset(&stream);
    } else if (result != Z_OK) {
      return Invalid("this gzip file is ", result == Z_BUF_ERROR ? "truncated" : "damaged",
                     ": copy it again");
    }
  }
}

}  // namespace hlokit
