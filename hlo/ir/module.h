#ifndef HLOKIT_HLO_IR_MODULE_H_
#define HLOKIT_HLO_IR_MODULE_H_

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/ir/computation.h"

namespace hlokit {

// A program: computations, one of which is the entry.
class Module {
 public:
  // `file` is what errors name as their place.
  explicit Module(std::string name, std::string file = "<module>");

  const std::string& name() const { return name_; }
  const std::string& file() const { return file_; }

  // In the order they were added.
  std::span<Computation* const> computations() const { return computations_; }
  // All computations, each after those that it calls.
  std::vector<Computation*> CalleesFirst() const;

  Computation* entry() const { return entry_; }
  void set_entry(Computation* entry);
  // False if the text had no ENTRY, so that its last computation stands in.
  bool has_explicit_entry() const { return has_explicit_entry_; }

  // `name` is a suggestion, made unique in the module.
  Computation* AddComputation(std::string_view name);
  // Deletes the computations that the entry does not reach. Returns how many.
  int RemoveDeadComputations();

  std::unique_ptr<Module> Clone() const;

 private:
  std::string name_;
  std::string file_;
  std::vector<std::unique_ptr<Computation>> storage_;
  std::vector<Computation*> computations_;
  Computation* entry_ = nullptr;
  bool has_explicit_entry_ = false;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_MODULE_H_
