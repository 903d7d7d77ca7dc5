#include "tests/runtime/fake_cuda.h"

#include <elf.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <source_location>
#include <string_view>
#include <utility>

namespace hlokit {
namespace {

struct Function {
  std::string name;
  int parameters = 0;
};

struct Module {
  std::string image;
  bool is_cubin = false;
  std::list<Function> functions;
};

struct Memory {
  std::unique_ptr<void, decltype(&std::free)> block;
  size_t bytes;
  // Operations that wait on a stream and use it.
  int pending_uses = 0;
  bool is_pinned = false;
};

struct Operation {
  std::vector<Memory*> uses;
  std::function<CUresult()> run;
};

struct Queue {
  std::deque<Operation> pending;
  int64_t done = 0;
  bool has_kernels = false;

  int64_t given() const { return done + std::ssize(pending); }

  // Until that many operations are done. After a failure the rest are only let go.
  CUresult RunUntil(int64_t count) {
    CUresult result = CUDA_SUCCESS;
    for (; done < count; ++done) {
      const Operation operation = std::move(pending.front());
      pending.pop_front();
      if (result == CUDA_SUCCESS) result = operation.run();
      for (Memory* memory : operation.uses) --memory->pending_uses;
    }
    return result;
  }
};

// Its latest record: that many operations of that stream.
struct Event {
  std::shared_ptr<Queue> stream;
  int64_t count = 0;
};

int64_t FromEnvironment(const char* name, int64_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::atoll(value) : otherwise;
}

struct Driver : FakeCuda {
  Driver() {
    sm = FromEnvironment("FAKE_CUDA_SM", sm);
    devices = FromEnvironment("FAKE_CUDA_DEVICES", devices);
    memory = FromEnvironment("FAKE_CUDA_MEMORY", memory);
  }
  ~Driver() {
    std::fprintf(stderr, "fake CUDA: %ld launches, %ld leaks, %zu violations\n", launches,
                 live_resources, violations.size());
  }

  std::mutex mutex;
  bool initialized = false;
  int context_references = 0;
  std::map<CUdeviceptr, Memory> blocks;
  std::map<CUstream, std::shared_ptr<Queue>> streams;
  std::map<CUevent, std::unique_ptr<Event>> events;
  std::map<CUmodule, std::unique_ptr<Module>> modules;
};

Driver driver;
thread_local int context_depth = 0;

CUcontext PrimaryContext() { return reinterpret_cast<CUcontext>(&driver); }
std::byte* HostAddress(CUdeviceptr address) { return std::bit_cast<std::byte*>(address); }

CUresult Violation(const std::string& rule) {
  std::fprintf(stderr, "fake CUDA: violation: %s\n", rule.c_str());
  driver.violations.push_back(rule);
  return CUDA_ERROR_INVALID_VALUE;
}

enum class Needs : uint8_t { kNothing, kInit, kContext };
enum class Releases : bool { kNo, kYes };

// What every entry point does around its `body`: locking, preconditions and injected failures.
CUresult Call(Needs needs, Releases releases, const std::function<CUresult()>& body,
              std::source_location caller = std::source_location::current()) {
  const std::scoped_lock lock(driver.mutex);
  const auto name = [&] {
    std::string_view signature = caller.function_name();
    signature = signature.substr(0, signature.find('('));
    return std::string(signature.substr(signature.find_last_of(" :") + 1));
  };
  if (needs != Needs::kNothing && !driver.initialized) return Violation(name() + " before cuInit");
  // Who was refused the context may still try to give things back.
  const bool excused =
      releases == Releases::kYes && driver.failed_function == "cuCtxPushCurrent_v2";
  if (needs == Needs::kContext && context_depth == 0 && !excused) {
    return Violation(name() + " without a current context");
  }
  if (driver.calls++ != driver.failing_call) return body();
  driver.failed_function = name();
  if (releases == Releases::kYes) body();
  return driver.failure;
}

CUresult Acquired() {
  ++driver.live_resources;
  return CUDA_SUCCESS;
}

CUresult Released() {
  --driver.live_resources;
  return CUDA_SUCCESS;
}

Memory* FindMemory(CUdeviceptr address, size_t bytes) {
  auto after = driver.blocks.upper_bound(address);
  if (after == driver.blocks.begin()) return nullptr;
  auto& [start, memory] = *--after;
  return address + bytes <= start + memory.bytes ? &memory : nullptr;
}

CUresult Allocate(CUdeviceptr* address, size_t bytes, bool is_pinned) {
  if (bytes == 0) return Violation("allocating nothing");
  size_t used = 0;
  for (const auto& [start, memory] : driver.blocks) used += memory.is_pinned ? 0 : memory.bytes;
  constexpr size_t kAlignment = 256;
  const bool fits = is_pinned || std::cmp_less_equal(used + bytes, driver.memory);
  void* block = fits ? std::calloc(bytes + kAlignment, 1) : nullptr;
  if (block == nullptr) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = (std::bit_cast<CUdeviceptr>(block) / kAlignment + 1) * kAlignment;
  driver.blocks.emplace(*address, Memory{{block, std::free}, bytes, 0, is_pinned});
  ++(is_pinned ? driver.pinned_allocations : driver.allocations);
  return Acquired();
}

CUresult Free(CUdeviceptr address, bool is_pinned) {
  const auto block = driver.blocks.find(address);
  if (block == driver.blocks.end() || block->second.is_pinned != is_pinned) {
    return Violation("freeing what is not allocated");
  }
  if (block->second.pending_uses > 0) return Violation("freeing memory that is in use");
  driver.blocks.erase(block);
  return Released();
}

CUresult Enqueue(CUstream stream, Operation operation) {
  if (!driver.streams.contains(stream)) return Violation("work on an unknown stream");
  if (std::ranges::count(operation.uses, nullptr) > 0) return Violation("unallocated memory");
  for (Memory* memory : operation.uses) ++memory->pending_uses;
  driver.streams[stream]->pending.push_back(std::move(operation));
  return CUDA_SUCCESS;
}

// A cubin runs on its own major version from its minor version on; PTX runs on all later GPUs.
std::optional<Module> ReadCubin(const char* image) {
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof(header));
  const int sm = (header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0)) & 0xff;
  if (sm / 10 != driver.sm / 10 || sm > driver.sm) return std::nullopt;
  const size_t bytes = header.e_shoff + header.e_shnum * header.e_shentsize;
  return Module{.image = std::string(image, bytes), .is_cubin = true};
}

std::optional<Module> ReadPtx(const char* image) {
  constexpr char kTarget[] = ".target sm_";
  const char* target = std::strstr(image, kTarget);
  if (target == nullptr || std::atoi(target + std::strlen(kTarget)) > driver.sm) {
    return std::nullopt;
  }
  return Module{.image = image};
}

std::optional<Function> FindFunction(const Module& module, const std::string& name) {
  const size_t start =
      module.image.find(module.is_cubin ? ".text." + name + '\0' : ".entry " + name + "(");
  if (start == std::string::npos) return std::nullopt;
  Function function = {.name = name};
  if (module.is_cubin) return function;
  const size_t end = module.image.find(')', start);
  for (size_t at = start; (at = module.image.find(".param ", at + 1)) < end;) ++function.parameters;
  return function;
}

bool IsLoaded(const Function* function) {
  return std::ranges::any_of(driver.modules, [&](const auto& entry) {
    return std::ranges::any_of(entry.second->functions,
                               [&](const Function& other) { return &other == function; });
  });
}

CUresult Describe(CUresult error, const char** text, bool as_name) {
  struct Entry {
    CUresult error;
    const char* name;
    const char* description;
  };
  static constexpr Entry kErrors[] = {
      {CUDA_ERROR_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
      {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
      {CUDA_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE", "no device"},
      {CUDA_ERROR_NO_BINARY_FOR_GPU, "CUDA_ERROR_NO_BINARY_FOR_GPU", "cubin for another GPU"},
      {CUDA_ERROR_INVALID_PTX, "CUDA_ERROR_INVALID_PTX", "bad PTX"},
      {CUDA_ERROR_NOT_FOUND, "CUDA_ERROR_NOT_FOUND", "no such symbol"},
      {CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS", "illegal address"},
      {CUDA_ERROR_UNKNOWN, "CUDA_ERROR_UNKNOWN", "unknown error"},
  };
  const Entry* entry = std::ranges::find(kErrors, error, &Entry::error);
  *text = entry == std::end(kErrors) ? nullptr : as_name ? entry->name : entry->description;
  return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

using enum Needs;
using enum Releases;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

FakeCuda* hlokit_fake_cuda() { return &driver; }

CUresult cuGetErrorName(CUresult error, const char** text) { return Describe(error, text, true); }
CUresult cuGetErrorString(CUresult error, const char** text) {
  return Describe(error, text, false);
}

CUresult cuInit(unsigned flags) {
  return Call(kNothing, kNo, [&] {
    if (flags != 0) return Violation("flags for cuInit");
    driver.initialized = driver.devices > 0;
    return driver.initialized ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
  });
}

CUresult cuDeviceGetCount(int* count) {
  return Call(kInit, kNo, [&] {
    *count = driver.devices;
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return Call(kInit, kNo, [&] {
    *device = ordinal;
    return ordinal >= 0 && ordinal < driver.devices ? CUDA_SUCCESS : Violation("no such device");
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  return Call(kInit, kNo, [&] {
    const bool major = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
    const bool minor = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
    *value = major ? driver.sm / 10 : driver.sm % 10;
    return major || minor ? CUDA_SUCCESS : Violation("an attribute that the stand-in lacks");
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  return Call(kInit, kNo, [&] {
    *context = PrimaryContext();
    ++driver.context_references;
    return Acquired();
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice) {
  return Call(kInit, kYes, [&] {
    if (driver.context_references == 0) return Violation("releasing an unretained context");
    if (--driver.context_references == 0 && driver.live_resources > 1) {
      Violation("the context ends before its resources");
    }
    return Released();
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return Call(kInit, kNo, [&] {
    if (context != PrimaryContext() || driver.context_references == 0) {
      return Violation("pushing a dead context");
    }
    ++context_depth;
    return Acquired();
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return Call(kInit, kYes, [&] {
    if (context_depth == 0) return Violation("popping without a push");
    *context = PrimaryContext();
    --context_depth;
    return Released();
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return Call(kContext, kNo, [&] { return Allocate(address, bytes, /*is_pinned=*/false); });
}

CUresult cuMemFree(CUdeviceptr address) {
  return Call(kContext, kYes, [&] { return Free(address, /*is_pinned=*/false); });
}

CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned flags) {
  return Call(kContext, kNo, [&] {
    if (flags != CU_MEMHOSTALLOC_DEVICEMAP) return Violation("pinned memory that is not mapped");
    CUdeviceptr address = 0;
    const CUresult result = Allocate(&address, bytes, /*is_pinned=*/true);
    *memory = HostAddress(address);
    return result;
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* memory, unsigned) {
  return Call(kContext, kNo, [&] {
    *address = std::bit_cast<CUdeviceptr>(memory);
    const Memory* found = FindMemory(*address, 0);
    return found != nullptr && found->is_pinned ? CUDA_SUCCESS
                                                : Violation("mapping pageable memory");
  });
}

CUresult cuMemFreeHost(void* memory) {
  return Call(kContext, kYes,
              [&] { return Free(std::bit_cast<CUdeviceptr>(memory), /*is_pinned=*/true); });
}

CUresult cuEventCreate(CUevent* handle, unsigned) {
  return Call(kContext, kNo, [&] {
    auto event = std::make_unique<Event>();
    *handle = reinterpret_cast<CUevent>(event.get());
    driver.events[*handle] = std::move(event);
    return Acquired();
  });
}

CUresult cuEventDestroy(CUevent event) {
  return Call(kContext, kYes, [&] {
    return driver.events.erase(event) > 0 ? Released() : Violation("destroying no event");
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return Call(kContext, kNo, [&] {
    if (!driver.events.contains(event) || !driver.streams.contains(stream)) {
      return Violation("recording an unknown event or stream");
    }
    *driver.events[event] = {driver.streams[stream], driver.streams[stream]->given()};
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return Call(kContext, kNo, [&] {
    if (!driver.events.contains(event) || driver.events[event]->stream == nullptr) {
      return Violation("waiting for an event that was never recorded");
    }
    const Event record = *driver.events[event];
    return Enqueue(stream, {{}, [record] { return record.stream->RunUntil(record.count); }});
  });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Call(kContext, kNo, [&] {
    const CUresult result =
        Enqueue(stream, {{FindMemory(to, bytes), FindMemory(from, bytes)}, [=] {
                           std::memcpy(HostAddress(to), HostAddress(from), bytes);
                           return CUDA_SUCCESS;
                         }});
    if (result != CUDA_SUCCESS) return result;
    if (!FindMemory(to, bytes)->is_pinned && !FindMemory(from, bytes)->is_pinned) return result;
    Queue& queue = *driver.streams[stream];
    ++driver.transfers;
    if (!queue.has_kernels) ++driver.transfers_beside_kernels;
    return driver.rushes_transfers ? queue.RunUntil(queue.given()) : result;
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return Call(kContext, kNo, [&] {
    auto queue = std::make_shared<Queue>();
    *stream = reinterpret_cast<CUstream>(queue.get());
    driver.streams[*stream] = std::move(queue);
    return Acquired();
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return Call(kContext, kYes, [&] {
    if (!driver.streams.contains(stream)) return Violation("waiting for an unknown stream");
    return driver.streams[stream]->RunUntil(driver.streams[stream]->given());
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return Call(kContext, kYes, [&] {
    return driver.streams.erase(stream) > 0 ? Released() : Violation("destroying no stream");
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return Call(kContext, kNo, [&] {
    return Enqueue(stream, {{FindMemory(to, bytes)}, [=] {
                              std::memcpy(HostAddress(to), from, bytes);
                              return CUDA_SUCCESS;
                            }});
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Call(kContext, kNo, [&] {
    return Enqueue(stream, {{FindMemory(from, bytes)}, [=] {
                              std::memcpy(to, HostAddress(from), bytes);
                              return CUDA_SUCCESS;
                            }});
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Call(kContext, kNo, [&] {
    if (to < from + bytes && from < to + bytes) return Violation("an overlapping copy");
    return Enqueue(stream, {{FindMemory(to, bytes), FindMemory(from, bytes)}, [=] {
                              std::memcpy(HostAddress(to), HostAddress(from), bytes);
                              return CUDA_SUCCESS;
                            }});
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return Call(kContext, kNo, [&] {
    return Enqueue(stream, {{FindMemory(to, bytes)}, [=] {
                              std::memset(HostAddress(to), value, bytes);
                              return CUDA_SUCCESS;
                            }});
  });
}

CUresult cuModuleLoadDataEx(CUmodule* handle, const void* image, unsigned option_count,
                            CUjit_option* options, void** values) {
  return Call(kContext, kNo, [&] {
    const char* text = static_cast<const char*>(image);
    const bool is_cubin = std::strncmp(text, ELFMAG, SELFMAG) == 0;
    if (std::optional<Module> module = is_cubin ? ReadCubin(text) : ReadPtx(text)) {
      auto owned = std::make_unique<Module>(*std::move(module));
      *handle = reinterpret_cast<CUmodule>(owned.get());
      driver.modules[*handle] = std::move(owned);
      return Acquired();
    }
    if (is_cubin) return CUDA_ERROR_NO_BINARY_FOR_GPU;
    std::map<CUjit_option, void*> given;
    for (unsigned i = 0; i < option_count; ++i) given[options[i]] = values[i];
    std::snprintf(static_cast<char*>(given[CU_JIT_ERROR_LOG_BUFFER]),
                  std::bit_cast<size_t>(given[CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]),
                  "no suitable .target");
    return CUDA_ERROR_INVALID_PTX;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return Call(kContext, kYes, [&] {
    return driver.modules.erase(module) > 0 ? Released() : Violation("unloading no module");
  });
}

CUresult cuModuleGetFunction(CUfunction* handle, CUmodule module, const char* name) {
  return Call(kContext, kNo, [&] {
    if (!driver.modules.contains(module)) return Violation("a function of no module");
    const std::optional<Function> function = FindFunction(*driver.modules[module], name);
    if (!function) return CUDA_ERROR_NOT_FOUND;
    *handle =
        reinterpret_cast<CUfunction>(&driver.modules[module]->functions.emplace_back(*function));
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned columns, unsigned rows, unsigned layers,
                        unsigned x, unsigned y, unsigned z, unsigned shared_bytes, CUstream stream,
                        void** parameters, void** extra) {
  return Call(kContext, kNo, [&] {
    const auto* function = reinterpret_cast<const Function*>(handle);
    if (!IsLoaded(function)) return Violation("launching a function that is not loaded");
    const unsigned threads = x * y * z;
    if (columns == 0 || columns >= 1U << 31 || rows == 0 || rows > 65535 || layers != 1 ||
        threads == 0 || threads > 1024 || shared_bytes != 0 || extra != nullptr) {
      return Violation("an invalid launch configuration");
    }
    FakeCuda::Launch launch = {function->name, columns, rows, threads};
    std::vector<Memory*> uses;
    for (int i = 0; i < function->parameters; ++i) {
      const CUdeviceptr address = *static_cast<CUdeviceptr*>(parameters[i]);
      launch.arguments.push_back(HostAddress(address));
      if (address != 0) uses.push_back(FindMemory(address, 0));
    }
    ++driver.launches;
    if (driver.streams.contains(stream)) driver.streams[stream]->has_kernels = true;
    return Enqueue(stream, {uses, [=] { return driver.run ? driver.run(launch) : CUDA_SUCCESS; }});
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace hlokit
