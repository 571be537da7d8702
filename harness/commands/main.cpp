#include <csignal>

#include "harness/commands/command_line.hpp"
#include "harness/system/process.hpp"
#include "reports/table.hpp"

int main(int argc, char** argv) {
  using castcheck::ExitStatus;
  castcheck::catch_interrupts();
  try {
    return static_cast<int>(castcheck::run_command_line(std::span(argv, argc)));
  } catch (const castcheck::Interrupted& interrupted) {
    // Dying of the signal tells a calling shell to stop as well.
    std::signal(interrupted.signal, SIG_DFL);
    std::raise(interrupted.signal);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "castcheck: %s\n", castcheck::printable(error.what()).c_str());
  }
  return static_cast<int>(ExitStatus::kCouldNotCheck);
}
