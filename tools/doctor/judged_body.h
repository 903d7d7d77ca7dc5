#ifndef HLOKIT_TOOLS_DOCTOR_JUDGED_BODY_H_
#define HLOKIT_TOOLS_DOCTOR_JUDGED_BODY_H_

#include <memory>

#include "hlo/ir/module.h"
#include "tools/doctor/diagnosis.h"

namespace hlokit {

// The computation whose cost stands for a fusion's or a case's: the body with its calls inlined,
// since those can hide any amount of code. It must not outlive what it is made from.
class JudgedBody {
 public:
  explicit JudgedBody(const Instruction& fusion);
  explicit JudgedBody(const Case& found);

  const Computation& operator*() const { return *body_; }

 private:
  std::unique_ptr<Module> flat_;
  const Computation* body_ = nullptr;
};

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_DOCTOR_JUDGED_BODY_H_
