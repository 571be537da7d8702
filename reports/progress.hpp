// Progress on standard error: a bar on a terminal after the first second, a line now and then in a
// log. A run is a row of tasks, each with a weight that stands for its cost.
#pragma once

#include <chrono>
#include <string>

namespace castcheck {

class Progress {
 public:
  explicit Progress(double total_weight);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void start(std::string label, double weight);
  void relabel(std::string label) { label_ = std::move(label); }
  void update(double fraction_of_task);

 private:
  using Clock = std::chrono::steady_clock;

  double total_;
  double done_ = 0;
  double weight_ = 0;
  std::string label_;
  bool is_terminal_;
  bool has_drawn_ = false;
  Clock::time_point started_ = Clock::now();
  Clock::time_point next_draw_;
};

}  // namespace castcheck
