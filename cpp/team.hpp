// Threads that do one job together, again and again.
#pragma once

#include <barrier>
#include <functional>
#include <thread>
#include <vector>

namespace credent {

class Team {
public:
  // job(member) must not throw. Member 0 is whoever calls `run`.
  Team(int size, std::function<void(int)> job) : job_(std::move(job)), barrier_(size) {
    try {
      for (int member = 1; member < size; ++member)
        threads_.emplace_back([this, member] { serve(member); });
    } catch (...) {
      for (auto absent = size - 1 - std::ssize(threads_); absent > 0; --absent)
        barrier_.arrive_and_drop();
      dismiss();
      throw;
    }
  }

  ~Team() { dismiss(); }

  void run() {
    meet();
    job_(0);
    meet();
  }

private:
  void meet() {
    if (!threads_.empty())
      barrier_.arrive_and_wait();
  }

  void serve(int member) {
    for (barrier_.arrive_and_wait(); !dismissed_; barrier_.arrive_and_wait()) {
      job_(member);
      barrier_.arrive_and_wait();
    }
  }

  void dismiss() {
    dismissed_ = true;
    meet();
    for (std::thread& thread : threads_)
      thread.join();
  }

  std::function<void(int)> job_;
  std::barrier<> barrier_;
  std::vector<std::thread> threads_;
  bool dismissed_ = false;
};

} // namespace credent
