#include "emitters/cache/build_id.h"

#include <elf.h>
#include <link.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

namespace hlokit {
namespace {

// Each note is a header, a name and a description, the last two padded to the alignment.
std::string_view FindInNotes(std::string_view notes, size_t alignment) {
  const auto padded = [&](size_t size) { return (size + alignment - 1) / alignment * alignment; };
  for (Elf64_Nhdr header; notes.size() >= sizeof(header);) {
    std::memcpy(&header, notes.data(), sizeof(header));
    const size_t description = padded(sizeof(header) + header.n_namesz);
    if (description > notes.size()) break;
    if (header.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof(header)).starts_with("GNU")) {
      return notes.substr(description, header.n_descsz);
    }
    notes.remove_prefix(std::min(padded(description + header.n_descsz), notes.size()));
  }
  return {};
}

int VisitObject(dl_phdr_info* object, size_t /*size*/, void* result) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto holds_this_code = [&](const Elf64_Phdr& segment) {
    const uintptr_t offset = std::bit_cast<uintptr_t>(&VisitObject) - object->dlpi_addr;
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_this_code)) return 0;
  auto& id = *static_cast<std::string_view*>(result);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_NOTE || !id.empty()) continue;
    id = FindInNotes(
        {std::bit_cast<const char*>(object->dlpi_addr + segment.p_vaddr), segment.p_memsz},
        std::max<size_t>(segment.p_align, sizeof(Elf64_Word)));
  }
  return 1;
}

}  // namespace

std::string_view BuildId() {
  std::string_view id;
  dl_iterate_phdr(VisitObject, &id);
  return id;
}

}  // namespace hlokit
