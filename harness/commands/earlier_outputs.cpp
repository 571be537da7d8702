#include "harness/commands/earlier_outputs.hpp"

#include <algorithm>
#include <fstream>
#include <map>

#include "harness/commands/deliver.hpp"
#include "reports/ci.hpp"
#include "reports/json.hpp"

namespace castcheck {
namespace {

// How the file of each option starts.
std::map<std::string, std::string> output_openings() {
  const auto through = [](const std::string& sample, std::string_view mark) {
    return sample.substr(0, sample.find(mark) + mark.size());
  };
  const std::string report = through(to_json(Report{}), "castcheck");
  return {{"--json", report},
          {"--record", report},
          {"--out", report},
          {"--junit", through(to_junit(Gate{}), "castcheck")},
          {"--markdown", through(to_markdown(Gate{}), "The gate")}};
}

bool opens_with(const fs::path& path, const std::string& opening) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  std::string start(opening.size(), ' ');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == opening;
}

// As REPORT, as REPORT:ID, or by its folder.
bool names_report(const std::string& word, const fs::path& report) {
  const auto is_it = [&](const fs::path& path) {
    std::error_code ignored;
    return fs::equivalent(path, report, ignored);
  };
  return is_it(word) || is_it(word.substr(0, word.rfind(':'))) || is_it(ReportFolder(word).json);
}

}  // namespace

void clear_earlier_outputs(std::span<const std::string> arguments) {
  const auto openings = output_openings();
  std::vector<std::pair<std::string, std::string>> outputs;
  std::vector<std::string> inputs;
  bool reads_reports = !arguments.empty() && (arguments[0] == "merge" || arguments[0] == "diff");
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word == "-h" || word == "--help") return;
    const std::size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    const std::string option = word.substr(0, equals);
    const std::string value = word.substr(equals + 1);  // Without an equals sign, the whole word.
    reads_reports = reads_reports || option == "--report";
    if (!openings.contains(option)) {
      if (i != 0) inputs.push_back(value);
    } else if (equals != std::string::npos) {
      outputs.emplace_back(option, value);
    } else if (i + 1 < arguments.size()) {
      outputs.emplace_back(option, arguments[++i]);
    }
  }
  if (!reads_reports) inputs.clear();
  for (const auto& [option, value] : outputs) {
    const ReportFolder folder(value);
    const fs::path path = option == "--out" ? folder.json : fs::path(value);
    const auto is_input = [&](const std::string& word) { return names_report(word, path); };
    if (!opens_with(path, openings.at(option)) || std::ranges::any_of(inputs, is_input)) continue;
    write_file(path, "");
    if (option == "--out") fs::remove(folder.page);
  }
}

}  // namespace castcheck
