#include "harness/build/adapters.hpp"

#include <algorithm>

#include "harness/build/adapter_source.hpp"
#include "harness/system/process.hpp"

namespace castcheck {
namespace {

struct Group {
  std::vector<std::size_t> members;  // Indexes of casts.
  std::size_t attempt = 0;           // An index into the source's languages.
  std::string earlier_error;
  std::vector<Configuration> configurations;
  std::vector<Built> builds;
};

class Builder {
 public:
  Builder(std::span<const Cast* const> casts, const std::optional<Gpu>& gpu)
      : casts_(casts), gpu_(gpu), adapters_(casts.size()) {}

  std::vector<std::vector<Adapter>> run(unsigned jobs) && {
    std::vector<Group> groups = group_by_source();
    while (!groups.empty()) {
      compile(groups, jobs);
      std::vector<Group> retries;
      for (Group& group : groups) settle(group, retries);
      groups = std::move(retries);
    }
    return std::move(adapters_);
  }

 private:
  const Source& source(const Group& group) const { return casts_[group.members.front()]->source; }

  std::vector<Group> group_by_source() const {
    std::vector<Group> groups;
    for (std::size_t i = 0; i < casts_.size(); ++i) {
      auto group = std::ranges::find_if(
          groups, [&](const Group& one) { return source(one) == casts_[i]->source; });
      if (group == groups.end()) group = groups.emplace(groups.end());
      group->members.push_back(i);
    }
    return groups;
  }

  std::vector<Configuration> configurations(const Group& group) const {
    const Source& from = source(group);
    if (from.device == Device::kCpu)
      return cpu_configurations(from, languages_of(from)[group.attempt]);
    if (!gpu_) throw Error("no GPU to build for");
    return {gpu_configuration(*gpu_)};
  }

  void compile(std::vector<Group>& groups, unsigned jobs) const {
    std::vector<std::pair<Recipe, Built*>> tasks;
    for (Group& group : groups) {
      std::vector<const Cast*> members;
      members.reserve(group.members.size());
      for (const std::size_t member : group.members) members.push_back(casts_[member]);
      const std::string text = adapter_source(members);
      group.configurations = configurations(group);
      group.builds.resize(group.configurations.size());
      for (std::size_t i = 0; i < group.builds.size(); ++i) {
        tasks.emplace_back(recipe_for(group.configurations[i], text, source(group).flags),
                           &group.builds[i]);
      }
    }
    parallel_for(tasks.size(), jobs,
                 [&](std::size_t i) { *tasks[i].second = build(tasks[i].first); });
  }

  void settle(Group& group, std::vector<Group>& retries) {
    const auto failed = [](const Built& built) { return !built.library; };
    if (group.members.size() > 1 && std::ranges::any_of(group.builds, failed)) {
      for (const std::size_t member : group.members) retries.push_back({{member}});
      return;
    }
    if (Built& main = group.builds.front(); failed(main)) {
      if (source(group).device == Device::kCpu &&
          group.attempt + 1 < languages_of(source(group)).size()) {
        retries.push_back({group.members, group.attempt + 1, main.error});
        return;
      }
      if (group.attempt > 0 && main.error != group.earlier_error) {
        main.error = fmt::format("as C++: {}\n  as C: {}", group.earlier_error, main.error);
      }
    }
    for (std::size_t i = 0; i < group.builds.size(); ++i) {
      const Configuration& configuration = group.configurations[i];
      BuildInfo info{.name = configuration.name,
                     .compiler = fmt::format("{}", fmt::join(configuration.compiler, " ")),
                     .compiler_version = group.builds[i].compiler_version,
                     .flags = configuration.defaults,
                     .unavailable = group.builds[i].error};
      std::ranges::copy(source(group).flags, std::back_inserter(info.flags));
      for (std::size_t k = 0; k < group.members.size(); ++k) {
        adapters_[group.members[k]].push_back({info, group.builds[i], entry_symbol(k)});
      }
    }
  }

  std::span<const Cast* const> casts_;
  const std::optional<Gpu>& gpu_;
  std::vector<std::vector<Adapter>> adapters_;
};

}  // namespace

std::vector<std::vector<Adapter>> build_adapters(std::span<const Cast* const> casts,
                                                 const std::optional<Gpu>& gpu, unsigned jobs) {
  return Builder(casts, gpu).run(jobs);
}

}  // namespace castcheck
