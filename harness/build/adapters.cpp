#include "harness/build/adapters.hpp"

#include <algorithm>
#include <map>

#include "harness/build/adapter_source.hpp"
#include "harness/build/operations_source.hpp"
#include "harness/system/process.hpp"

namespace castcheck {
namespace {

struct Group {
  std::vector<std::size_t> members;  // Indexes of casts.
  std::size_t attempt = 0;           // An index into their plans.
  std::string earlier_error;
  Plan plan;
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
      for (Group& group : groups) {
        if (!retry(group, retries)) deliver(group);
      }
      groups = std::move(retries);
    }
    return std::move(adapters_);
  }

 private:
  const Cast& first(const Group& group) const { return *casts_[group.members.front()]; }

  std::vector<Group> group_by_source() const {
    std::vector<Group> groups;
    for (std::size_t i = 0; i < casts_.size(); ++i) {
      auto group = std::ranges::find_if(groups, [&](const Group& one) {
        // A warning does not say which cast of an adapter it is about.
        return first(one).source == casts_[i]->source &&
               casts_[i]->source.instruments != Instruments::kPunWarnings &&
               plans(first(one)) == plans(*casts_[i]);
      });
      if (group == groups.end()) group = groups.emplace(groups.end());
      group->members.push_back(i);
    }
    return groups;
  }

  std::vector<Plan> plans(const Cast& cast) const {
    if (cast.source.device == Device::kCpu) {
      std::vector<Plan> all = cpu_plans(cast);
      // The host side of a file that only the GPU's compiler can build.
      if (gpu_ && vendor_of_file(cast.source.file))
        all.push_back({gpu_configuration(*gpu_, "host")});
      return all;
    }
    if (!gpu_) throw Error("no GPU to build for");
    return {{gpu_configuration(*gpu_)}};
  }

  void compile(std::vector<Group>& groups, unsigned jobs) const {
    std::vector<std::pair<Recipe, Built*>> tasks;
    for (Group& group : groups) {
      std::vector<const Cast*> members;
      members.reserve(group.members.size());
      for (const std::size_t member : group.members) members.push_back(casts_[member]);
      const std::string text = operations_source(members);
      group.plan = plans(first(group))[group.attempt];
      group.builds.resize(group.plan.size());
      for (std::size_t i = 0; i < group.plan.size(); ++i) {
        tasks.emplace_back(recipe_for(group.plan[i], text, first(group).source), &group.builds[i]);
      }
    }
    parallel_for(tasks.size(), jobs,
                 [&](std::size_t i) { *tasks[i].second = build(tasks[i].first); });
  }

  // The whole type that a cast is a part of, if any.
  auto type_of(std::size_t member) const {
    const Cast& cast = *casts_[member];
    return cast.part ? std::pair(cast.part->type, cast.condition)
                     : std::pair<std::string, std::string>{};
  }

  // A type has many parts. Where it does not build even without them, none is tried alone.
  std::vector<Group> split(const Group& group) const {
    std::map<std::pair<std::string, std::string>, Group> by_type;
    for (const std::size_t member : group.members)
      by_type[type_of(member)].members.push_back(member);
    std::vector<Group> groups;
    if (by_type.size() > 1) {
      for (auto& [type, one] : by_type) groups.push_back(std::move(one));
      return groups;
    }
    const Cast& cast = first(group);
    if (cast.part && !build(recipe_for(group.plan.front(), bare_source(cast), cast.source)).library)
      return {};
    for (const std::size_t member : group.members) groups.push_back({{member}});
    return groups;
  }

  // Queues smaller groups, or else the next plan. False if there is nothing more to try.
  bool retry(Group& group, std::vector<Group>& retries) const {
    if (group.members.size() > 1 &&
        std::ranges::any_of(group.builds, [](const Built& built) { return !built.library; })) {
      const std::vector<Group> smaller = split(group);
      std::ranges::copy(smaller, std::back_inserter(retries));
      if (!smaller.empty()) return true;
    }
    Built& main = group.builds.front();
    if (!main.library && group.attempt + 1 < plans(first(group)).size()) {
      retries.push_back({group.members, group.attempt + 1, main.error});
      return true;
    }
    const bool tried_both = group.attempt > 0 && group.plan.front().language == Language::kC;
    if (!main.library && tried_both && main.error != group.earlier_error) {
      main.error = fmt::format("as C++: {}\n  as C: {}", group.earlier_error, main.error);
    }
    return false;
  }

  void deliver(Group& group) {
    for (std::size_t i = 0; i < group.plan.size(); ++i) {
      const Configuration& configuration = group.plan[i];
      if (configuration.is_guess && !group.builds[i].library) continue;
      BuildInfo info{.name = configuration.name,
                     .compiler = fmt::format("{}", fmt::join(configuration.compiler, " ")),
                     .compiler_version = group.builds[i].compiler_version,
                     .flags = configuration.defaults,
                     .unavailable = group.builds[i].error};
      if (configuration.language == Language::kC) info.flags.insert(info.flags.begin(), "-xc");
      if (configuration.language == Language::kHipHost)
        info.flags.insert(info.flags.begin(), "-xhip");
      std::ranges::copy(adapter_flags(first(group).source.flags), std::back_inserter(info.flags));
      Built& built = group.builds[i];
      const bool is_shard = built.library && first(group).shard.count > 1;
      const std::string sources = is_shard ? built.sources_hash() : "";
      built.paths = {};  // A copy for each cast would make every fork of a sweep slow.
      for (std::size_t k = 0; k < group.members.size(); ++k)
        adapters_[group.members[k]].push_back({info, built, entry_symbol(k), nullptr, sources});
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
