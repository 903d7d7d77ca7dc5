#ifndef HLOKIT_HLO_DATA_NPY_H_
#define HLOKIT_HLO_DATA_NPY_H_

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"

// NumPy's array files. Floats that NumPy lacks (bf16, f8, f4) are stored as their bits in unsigned
// integers, and sub-byte integers widen to a byte, so a file cannot be read without its shape.
namespace hlokit {

// Takes either byte order, and C or Fortran order. An error says how the file differs from `shape`.
absl::StatusOr<Literal> ParseNpy(std::string_view contents, const Shape& shape);
// Format version 1.0, little-endian, in C order.
std::string SerializeNpy(const Literal& literal);

// An error starts with `path:1:1:`.
absl::StatusOr<Literal> ReadNpy(const std::filesystem::path& path, const Shape& shape);
absl::Status WriteNpy(const std::filesystem::path& path, const Literal& literal);

// `arg<i>.npy` for each leaf of the entry's parameters, and `result<i>.npy` for each leaf of its
// root. A token has a number but no file. Writing creates the directory.
absl::StatusOr<std::vector<Literal>> ReadArguments(const std::filesystem::path& directory,
                                                   const Module& module);
absl::StatusOr<std::vector<Literal>> ReadResults(const std::filesystem::path& directory,
                                                 const Module& module);
absl::Status WriteArguments(const std::filesystem::path& directory,
                            std::span<const Literal> arguments);
absl::Status WriteResults(const std::filesystem::path& directory, std::span<const Literal> results);

}  // namespace hlokit

#endif  // HLOKIT_HLO_DATA_NPY_H_
