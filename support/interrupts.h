#ifndef HLOKIT_SUPPORT_INTERRUPTS_H_
#define HLOKIT_SUPPORT_INTERRUPTS_H_

#include <csignal>
#include <initializer_list>

namespace hlokit {

// Holds back SIGINT, SIGTERM, SIGHUP and SIGQUIT from this thread, so that it can clean up first.
// One that came meanwhile takes effect when the outermost of these ends.
class DeferInterrupts {
 public:
  DeferInterrupts() {
    const sigset_t interrupts = Interrupts();
    pthread_sigmask(SIG_BLOCK, &interrupts, &before_);
  }
  DeferInterrupts(const DeferInterrupts&) = delete;
  DeferInterrupts& operator=(const DeferInterrupts&) = delete;
  ~DeferInterrupts() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  // Whether one is being held back.
  static bool IsPending() {
    sigset_t pending;
    sigpending(&pending);
    const sigset_t interrupts = Interrupts();
    sigandset(&pending, &pending, &interrupts);
    return sigisemptyset(&pending) == 0;
  }

 private:
  // Not those that are ignored, as under `nohup`: blocking would keep them pending.
  static sigset_t Interrupts() {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
      struct sigaction action = {};
      sigaction(signal, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&set, signal);
    }
    return set;
  }

  sigset_t before_;
};

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_INTERRUPTS_H_
