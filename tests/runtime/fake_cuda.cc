#include "tests/runtime/fake_cuda.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <source_location>
#include <string_view>
#include <utility>

#include "tests/runtime/fake_module.h"

namespace hlokit {
namespace {

using Clock = std::chrono::steady_clock;
using Function = FakeModule::Function;

struct Memory {
  std::unique_ptr<void, decltype(&std::free)> block;
  size_t bytes;
  // Operations that wait on a stream and use it.
  int pending_uses = 0;
  bool is_pinned = false;
  CUdeviceptr start = 0;
};

struct Operation {
  std::vector<Memory*> uses;
  std::function<CUresult()> run;
  bool is_launch = false;
  // Where it finds its memory. A graph that outlives one of those blocks must not be launched.
  std::vector<CUdeviceptr> blocks;
};

using Graph = std::vector<Operation>;

struct Queue {
  std::deque<Operation> pending;
  int64_t done = 0;
  bool has_kernels = false;
  // While the stream captures, its work goes here instead.
  std::unique_ptr<Graph> capture;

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
  // When the stream got there. Null if the event keeps no time.
  std::shared_ptr<Clock::time_point> time;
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
    accepts_cubins = FromEnvironment("FAKE_CUDA_ACCEPTS_CUBINS", 0) != 0;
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
  std::map<CUmodule, std::unique_ptr<FakeModule>> modules;
  std::map<CUgraph, std::unique_ptr<Graph>> graphs;
  std::map<CUgraphExec, std::unique_ptr<Graph>> ready_graphs;
};

Driver driver;
thread_local int context_depth = 0;
// The stream that this thread is capturing, if any.
thread_local CUstream capturing = nullptr;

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
  // Most other calls would invalidate a capture, and the platform has no need of any.
  const std::set<std::string> capturable = {"cuLaunchKernel", "cuMemcpyDtoDAsync_v2",
                                            "cuMemsetD8Async", "cuStreamEndCapture"};
  if (capturing != nullptr && !capturable.contains(name()))
    return Violation(name() + " during a capture");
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
  driver.blocks.emplace(*address, Memory{{block, std::free}, bytes, 0, is_pinned, *address});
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
  if (Graph* graph = driver.streams[stream]->capture.get()) {
    for (const Memory* memory : operation.uses) operation.blocks.push_back(memory->start);
    graph->push_back(std::move(operation));
    return CUDA_SUCCESS;
  }
  if (operation.is_launch) ++driver.launches;
  for (Memory* memory : operation.uses) ++memory->pending_uses;
  driver.streams[stream]->pending.push_back(std::move(operation));
  return CUDA_SUCCESS;
}

void CountIfPageable(const void* memory) {
  if (FindMemory(std::bit_cast<CUdeviceptr>(memory), 0) == nullptr) ++driver.pageable_copies;
}

bool IsLoaded(const Function* function) {
  return std::ranges::any_of(driver.modules,
                             [&](const auto& entry) { return entry.second->Holds(function); });
}

CUresult Execute(Function& function, const Kernel& launch, std::span<void* const> arguments) {
  if (driver.run) return driver.run(launch);
  const absl::Status status = function.module->Run(function, launch, arguments);
  if (status.ok()) return CUDA_SUCCESS;
  std::fprintf(stderr, "fake CUDA: %s\n", status.ToString().c_str());
  return CUDA_ERROR_LAUNCH_FAILED;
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
      {CUDA_ERROR_LAUNCH_FAILED, "CUDA_ERROR_LAUNCH_FAILED", "launch failure"},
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

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  return Call(kInit, kNo, [&] {
    std::snprintf(name, length, "stand-in driver");
    return CUDA_SUCCESS;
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

CUresult cuEventCreate(CUevent* handle, unsigned flags) {
  return Call(kContext, kNo, [&] {
    auto event = std::make_unique<Event>();
    if ((flags & CU_EVENT_DISABLE_TIMING) == 0) event->time = std::make_shared<Clock::time_point>();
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
    Event& record = *driver.events[event];
    if (record.time != nullptr) {
      const auto stamp = [time = record.time] {
        *time = Clock::now();
        return CUDA_SUCCESS;
      };
      driver.streams[stream]->pending.empty() ? stamp() : Enqueue(stream, {{}, stamp});
    }
    record.stream = driver.streams[stream];
    record.count = record.stream->given();
    return CUDA_SUCCESS;
  });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return Call(kContext, kNo, [&] {
    for (CUevent event : {start, end}) {
      const auto found = driver.events.find(event);
      const Event* record = found == driver.events.end() ? nullptr : found->second.get();
      if (record == nullptr || record->time == nullptr || record->stream == nullptr ||
          record->stream->done < record->count) {
        return Violation("the time of an event that has none yet");
      }
    }
    const auto elapsed = *driver.events[end]->time - *driver.events[start]->time;
    *milliseconds = std::chrono::duration<float, std::milli>(elapsed).count();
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

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return Call(kContext, kNo, [&] {
    if (!driver.streams.contains(stream) || driver.streams[stream]->capture != nullptr)
      return Violation("capturing a stream that is unknown, or captured already");
    if (mode == CU_STREAM_CAPTURE_MODE_GLOBAL)
      return Violation("a capture that stops other threads");
    driver.streams[stream]->capture = std::make_unique<Graph>();
    capturing = stream;
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return Call(kContext, kYes, [&] {
    if (stream == nullptr || stream != std::exchange(capturing, nullptr))
      return Violation("ending a capture that this thread has not begun");
    *graph = reinterpret_cast<CUgraph>(driver.streams[stream]->capture.get());
    driver.graphs[*graph] = std::move(driver.streams[stream]->capture);
    return Acquired();
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return Call(kContext, kYes, [&] {
    return driver.graphs.erase(graph) > 0 ? Released() : Violation("destroying no graph");
  });
}

CUresult cuGraphInstantiate(CUgraphExec* ready, CUgraph graph, unsigned long long flags) {
  return Call(kContext, kNo, [&] {
    if (!driver.graphs.contains(graph) || flags != 0)
      return Violation("instantiating no graph, or with flags");
    auto copy = std::make_unique<Graph>(*driver.graphs[graph]);
    *ready = reinterpret_cast<CUgraphExec>(copy.get());
    driver.ready_graphs[*ready] = std::move(copy);
    return Acquired();
  });
}

CUresult cuGraphExecDestroy(CUgraphExec ready) {
  return Call(kContext, kYes, [&] {
    return driver.ready_graphs.erase(ready) > 0 ? Released()
                                                : Violation("destroying no executable graph");
  });
}

CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream) {
  return Call(kContext, kNo, [&] {
    if (!driver.ready_graphs.contains(ready)) return Violation("launching no graph");
    ++driver.graph_launches;
    for (Operation operation : *driver.ready_graphs[ready]) {
      std::ranges::transform(operation.blocks, operation.uses.begin(),
                             [](CUdeviceptr block) { return FindMemory(block, 0); });
      if (const CUresult result = Enqueue(stream, std::move(operation)); result != CUDA_SUCCESS)
        return result;
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return Call(kContext, kYes, [&] {
    return driver.streams.erase(stream) > 0 ? Released() : Violation("destroying no stream");
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return Call(kContext, kNo, [&] {
    CountIfPageable(from);
    return Enqueue(stream, {{FindMemory(to, bytes)}, [=] {
                              std::memcpy(HostAddress(to), from, bytes);
                              return CUDA_SUCCESS;
                            }});
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Call(kContext, kNo, [&] {
    CountIfPageable(to);
    ++driver.read_backs;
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
    const bool is_cubin = FakeModule::IsCubin(text);
    absl::StatusOr<std::unique_ptr<FakeModule>> module = FakeModule::Load(text, driver.sm);
    if (module.ok() && (!is_cubin || driver.accepts_cubins)) {
      *handle = reinterpret_cast<CUmodule>(module->get());
      driver.modules[*handle] = *std::move(module);
      return Acquired();
    }
    if (is_cubin) return CUDA_ERROR_NO_BINARY_FOR_GPU;
    std::map<CUjit_option, void*> given;
    for (unsigned i = 0; i < option_count; ++i) given[options[i]] = values[i];
    std::snprintf(static_cast<char*>(given[CU_JIT_ERROR_LOG_BUFFER]),
                  std::bit_cast<size_t>(given[CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]), "%s",
                  std::string(module.status().message()).c_str());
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
    *handle = reinterpret_cast<CUfunction>(driver.modules[module]->Find(name));
    return *handle != nullptr ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return Call(kContext, kNo, [&] {
    auto* function = reinterpret_cast<Function*>(handle);
    if (!IsLoaded(function) || attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
      return Violation("an attribute that the stand-in lacks");
    }
    function->max_dynamic_shared_bytes = value;
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned columns, unsigned rows, unsigned layers,
                        unsigned x, unsigned y, unsigned z, unsigned shared_bytes, CUstream stream,
                        void** parameters, void** extra) {
  return Call(kContext, kNo, [&] {
    auto* function = reinterpret_cast<Function*>(handle);
    if (!IsLoaded(function)) return Violation("launching a function that is not loaded");
    const Kernel launch = {.name = function->name,
                           .blocks = {columns, rows},
                           .threads_per_block = static_cast<int>(x * y * z),
                           .grid_z = layers,
                           .block_y = static_cast<int>(y),
                           .block_z = static_cast<int>(z),
                           .dynamic_shared_bytes = shared_bytes,
                           .may_exit_early = true};
    if (launch.block_count() == 0 || columns >= 1U << 31 || std::max(rows, layers) > 65535 ||
        launch.threads_per_block < 1 || launch.threads_per_block > 1024 ||
        shared_bytes > function->max_dynamic_shared_bytes || extra != nullptr) {
      return Violation("an invalid launch configuration");
    }
    std::vector<void*> arguments;
    std::vector<Memory*> uses;
    for (int i = 0; i < function->parameters; ++i) {
      const CUdeviceptr address = *static_cast<CUdeviceptr*>(parameters[i]);
      arguments.push_back(HostAddress(address));
      if (address != 0) uses.push_back(FindMemory(address, 0));
    }
    if (driver.streams.contains(stream)) driver.streams[stream]->has_kernels = true;
    return Enqueue(
        stream, {uses, [=] { return Execute(*function, launch, arguments); }, /*is_launch=*/true});
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace hlokit
