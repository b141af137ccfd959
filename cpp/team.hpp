// A pool of threads that repeatedly run one job together.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace credent {

// Not built on std::barrier: where there is no futex, as on Windows, libstdc++'s can hang.
class Team {
public:
  // job(member) must not throw. Member 0 is whoever calls `run`.
  Team(int size, std::function<void(int)> job) : job_(std::move(job)) {
    try {
      for (int member = 1; member < size; ++member)
        threads_.emplace_back([this, member] { serve(member); });
    } catch (...) {
      dismiss();
      throw;
    }
  }

  ~Team() { dismiss(); }

  void run() {
    if (threads_.empty())
      return job_(0);
    std::unique_lock lock(mutex_);
    ++round_;
    busy_ = threads_.size();
    lock.unlock();
    started_.notify_all();
    job_(0);
    lock.lock();
    finished_.wait(lock, [this] { return busy_ == 0; });
  }

private:
  void serve(int member) {
    std::unique_lock lock(mutex_);
    for (std::uint64_t served = 0;; ++served) {
      started_.wait(lock, [&] { return dismissed_ || round_ > served; });
      if (dismissed_)
        return;
      lock.unlock();
      job_(member);
      lock.lock();
      if (--busy_ == 0)
        finished_.notify_one();
    }
  }

  void dismiss() {
    std::unique_lock lock(mutex_);
    dismissed_ = true;
    lock.unlock();
    started_.notify_all();
    for (std::thread& thread : threads_)
      thread.join();
  }

  std::function<void(int)> job_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable started_, finished_;
  std::uint64_t round_ = 0;
  std::size_t busy_ = 0;
  bool dismissed_ = false;
};

} // namespace credent
