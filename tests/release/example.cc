#include <iostream>

#include "driver/device.h"
#include "hlo/data/compare.h"
#include "hlo/data/random_arguments.h"
#include "hlo/load_module.h"

int main(int argc, char** argv) {
  if (argc != 2) return 1;
  const auto module = hlokit::LoadModule(argv[1]).value().module;
  const auto arguments = hlokit::RandomArguments(*module, /*seed=*/0).value();
  const auto run_on = [&](hlokit::DeviceKind kind) {
    return hlokit::Device::Open(kind).value().Load(*module).value()->Run(arguments).value();
  };
  const auto mismatch = hlokit::DescribeMismatch(run_on(hlokit::DeviceKind::kInterpreter),
                                                 run_on(hlokit::DeviceKind::kHost));
  std::cout << mismatch.value_or("results match") << "\n";
  return mismatch ? 2 : 0;
}
