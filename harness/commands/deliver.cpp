#include "harness/commands/deliver.hpp"

#include <cstring>

#include "harness/system/process.hpp"

namespace castcheck {

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: {}", std::strerror(errno));
  }
}

void require_json_writable(const Arguments& arguments, const std::vector<fs::path>& inputs) {
  if (!arguments.json || arguments.json == "-") return;
  for (const fs::path& input : inputs) {
    std::error_code ignored;
    if (fs::equivalent(*arguments.json, input, ignored)) {
      throw Error("--json would overwrite the input '{}'", *arguments.json);
    }
  }
  require_writable(*arguments.json);
}

void deliver(const Arguments& arguments, const std::function<std::string()>& json,
             const std::string& summary) {
  throw_if_interrupted();
  if (arguments.json && arguments.json != "-") write_file(*arguments.json, json());
  print(arguments.json == "-" ? json() : summary);
}

}  // namespace castcheck
