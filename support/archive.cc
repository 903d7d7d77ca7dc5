#include "support/archive.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "support/byte_size.h"

namespace hlokit {
namespace {

constexpr uint64_t kChunkBytes = 1 << 16;

absl::Status Fault(std::string_view cause) { return absl::InvalidArgumentError(cause); }

absl::Status TooLarge(int64_t max_bytes) {
  return Fault(absl::StrCat("it is larger than ", FormatBytes(max_bytes)));
}

// A file's bytes in order, inflated if it is gzipped.
class Stream {
 public:
  explicit Stream(const std::string& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {}

  // Fewer at the end. Memory grows with what is there, and not with what a header claims.
  std::string Read(uint64_t count) {
    std::string bytes;
    Consume(count, [&](std::string_view chunk) { bytes += chunk; });
    return bytes;
  }
  bool Skip(uint64_t count) {
    return Consume(count, [](std::string_view) {});
  }

 private:
  bool Consume(uint64_t count, absl::FunctionRef<void(std::string_view)> take) {
    std::array<char, kChunkBytes> chunk;
    while (count > 0 && file_ != nullptr) {
      const int read = gzread(file_.get(), chunk.data(), std::min(count, kChunkBytes));
      if (read <= 0) break;
      take({chunk.data(), static_cast<size_t>(read)});
      count -= read;
    }
    return count == 0;
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

// Tar: each member is a header block and its data, padded to whole blocks.

constexpr uint64_t kTarBlock = 512;
constexpr uint64_t kLongestTarName = 1 << 20;

std::string_view UpToNull(std::string_view field) { return field.substr(0, field.find('\0')); }

bool IsTarHeader(std::string_view block) {
  return block.size() == kTarBlock && block.substr(257, 5) == "ustar";
}

// Octal, or big-endian binary after a first byte of 0x80.
std::optional<uint64_t> TarSize(std::string_view header) {
  uint64_t size = 0;
  if (header[124] == '\x80') {
    for (const unsigned char byte : header.substr(129, 7)) size = size << 8 | byte;
    return size;
  }
  const std::string_view digits = absl::StripAsciiWhitespace(UpToNull(header.substr(124, 12)));
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), size, 8);
  return error == std::errc() && end == digits.end() ? std::optional(size) : std::nullopt;
}

std::string TarName(std::string_view header) {
  // GNU's format, whose magic ends in a space, keeps other things in the place of the prefix.
  const std::string_view prefix = header[262] == '\0' ? UpToNull(header.substr(345, 155)) : "";
  return absl::StrCat(prefix, prefix.empty() ? "" : "/", UpToNull(header.substr(0, 100)));
}

// From records such as "20 path=a/long/name\n".
std::string PaxName(std::string_view records) {
  constexpr std::string_view kKey = " path=";
  const size_t key = records.find(kKey);
  if (key == std::string_view::npos) return "";
  records.remove_prefix(key + kKey.size());
  return std::string(records.substr(0, records.find('\n')));
}

absl::Status ReadTar(const std::string& path, int64_t max_bytes, VisitMember visit) {
  Stream stream(path);
  std::string long_name;
  while (true) {
    const std::string header = stream.Read(kTarBlock);
    if (header.size() < kTarBlock) return Fault("it is cut short");
    if (header.find_first_not_of('\0') == std::string::npos) return absl::OkStatus();
    const std::optional<uint64_t> size = TarSize(header);
    if (!IsTarHeader(header) || !size) return Fault("a header is damaged");

    uint64_t unread = (*size + kTarBlock - 1) / kTarBlock * kTarBlock;
    const auto take = [&] {
      std::string bytes = stream.Read(*size);
      unread -= bytes.size();
      return bytes;
    };
    const auto read = [&]() -> absl::StatusOr<std::string> {
      if (std::cmp_greater(*size, max_bytes)) return TooLarge(max_bytes);
      std::string bytes = take();
      if (bytes.size() < *size) return Fault("it is cut short");
      return bytes;
    };
    const char type = header[156];
    const std::string name = long_name.empty() ? TarName(header) : std::exchange(long_name, "");
    if (type == '0' || type == '\0') visit(name, read);
    if (type == 'L' && *size <= kLongestTarName) long_name = UpToNull(take());
    if (type == 'x' && *size <= kLongestTarName) long_name = PaxName(take());
    if (!stream.Skip(unread)) return Fault("it is cut short");
  }
}

// Zip: a record at the end locates a directory, whose entries locate the members.

constexpr std::string_view kZipMember = "PK\3\4";
constexpr std::string_view kZipEntry = "PK\1\2";
constexpr std::string_view kZipEnd = "PK\5\6";
constexpr std::string_view kZip64Locator = "PK\6\7";
// A 32-bit field with this value is given again in 64 bits.
constexpr uint64_t kSeeZip64 = 0xFFFFFFFF;

// Little-endian. What lies past the end reads as zeros.
uint64_t Number(std::string_view bytes, size_t offset, size_t width) {
  uint64_t number = 0;
  for (size_t i = 0; i < width && offset + i < bytes.size(); ++i) {
    number |= uint64_t{static_cast<unsigned char>(bytes[offset + i])} << 8 * i;
  }
  return number;
}

// As much as there is, but little more than `size`.
std::string Inflate(std::string packed, uint64_t size) {
  z_stream stream = {};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return "";
  const absl::Cleanup end = [&stream] { inflateEnd(&stream); };
  std::string bytes;
  std::array<char, kChunkBytes> chunk;
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  for (int state = Z_OK; state == Z_OK && bytes.size() <= size;) {
    stream.avail_in = std::min<uint64_t>(packed.size() - stream.total_in, kChunkBytes);
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    state = inflate(&stream, Z_NO_FLUSH);
    bytes.append(chunk.data(), chunk.size() - stream.avail_out);
  }
  return bytes;
}

class ZipReader {
 public:
  ZipReader(const std::string& path, int64_t max_bytes)
      : file_(path, std::ios::binary | std::ios::ate),
        size_(std::max<std::streamoff>(file_.tellg(), 0)),
        max_bytes_(max_bytes) {}

  absl::Status Run(VisitMember visit) {
    constexpr uint64_t kLongestEnd = 20 + 22 + 0xFFFF;
    const std::string tail = At(size_ - std::min(size_, kLongestEnd), kLongestEnd);
    const size_t end = tail.rfind(kZipEnd);
    if (end == std::string::npos) return Fault("it is cut short");
    uint64_t count = Number(tail, end + 10, 2);
    uint64_t place = Number(tail, end + 16, 4);
    if (end >= 20 && std::string_view(tail).substr(end - 20).starts_with(kZip64Locator)) {
      const std::string wide_end = At(Number(tail, end - 12, 8), 56);
      count = Number(wide_end, 32, 8);
      place = Number(wide_end, 48, 8);
    }
    for (; count > 0; --count) {
      constexpr uint64_t kEntryBytes = 46;
      const std::string entry = At(place, kEntryBytes);
      if (!entry.starts_with(kZipEntry)) return Fault("its directory is damaged");
      const std::string name = At(place + kEntryBytes, Number(entry, 28, 2));
      const std::string extras = At(place + kEntryBytes + name.size(), Number(entry, 30, 2));
      if (!name.ends_with('/')) visit(name, [&] { return Read(entry, extras); });
      place += kEntryBytes + name.size() + extras.size() + Number(entry, 32, 2);
    }
    return absl::OkStatus();
  }

 private:
  // Fewer at the end.
  std::string At(uint64_t offset, uint64_t count) {
    if (offset >= size_) return "";
    std::string bytes(std::min(count, size_ - offset), '\0');
    file_.seekg(static_cast<std::streamoff>(offset));
    file_.read(bytes.data(), std::ssize(bytes));
    return bytes;
  }

  absl::StatusOr<std::string> Read(std::string_view entry, std::string_view extras) {
    size_t wide = 0;
    while (wide < extras.size() && Number(extras, wide, 2) != 1) {
      wide += 4 + Number(extras, wide + 2, 2);
    }
    wide += 4;
    const auto field = [&](size_t offset) {
      const uint64_t value = Number(entry, offset, 4);
      return value == kSeeZip64 ? Number(extras, std::exchange(wide, wide + 8), 8) : value;
    };
    const uint64_t size = field(24);
    const uint64_t packed_size = field(20);
    const uint64_t start = field(42);
    const uint64_t method = Number(entry, 10, 2);
    if ((Number(entry, 8, 2) & 1) != 0) return Fault("it is encrypted");
    if (method != 0 && method != Z_DEFLATED) return Fault("it is packed, but not by deflate");
    if (std::cmp_greater(std::max(size, packed_size), max_bytes_)) return TooLarge(max_bytes_);

    const std::string header = At(start, 30);
    std::string bytes =
        At(start + header.size() + Number(header, 26, 2) + Number(header, 28, 2), packed_size);
    if (method == Z_DEFLATED) bytes = Inflate(std::move(bytes), size);
    const uLong sum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    if (bytes.size() != size || sum != Number(entry, 16, 4)) return Fault("it is damaged");
    return bytes;
  }

  std::ifstream file_;
  const uint64_t size_;
  const int64_t max_bytes_;
};

}  // namespace

bool IsArchive(const std::string& path) {
  const std::string start = Stream(path).Read(kTarBlock);
  return start.starts_with(kZipMember) || IsTarHeader(start);
}

absl::Status ForEachMember(const std::string& path, int64_t max_bytes, VisitMember visit) {
  absl::Status status = IsTarHeader(Stream(path).Read(kTarBlock))
                            ? ReadTar(path, max_bytes, visit)
                            : ZipReader(path, max_bytes).Run(visit);
  if (status.ok()) return status;
  return Fault(absl::StrCat(path, ":1:1: cannot read the archive: ", status.message()));
}

}  // namespace hlokit
