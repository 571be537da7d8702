#include "harness/python/bridge.hpp"

#include <nlohmann/json.hpp>

#include "harness/adapter/abi.h"
#include "harness/python/interpreter.hpp"
#include "harness/python/server.hpp"

namespace castcheck::python {
namespace {

using nlohmann::json;

// Importing torch from a cold disk takes far longer than any call.
constexpr double kTimeoutsForLoading = 12;

int kind_of(const std::string& letter) {
  if (letter == "f") return CASTCHECK_VALUE;
  if (letter == "b") return CASTCHECK_BOOL;
  return letter == "i" ? CASTCHECK_SIGNED : CASTCHECK_INTEGER;
}

}  // namespace

int type_of(const std::string& kind, int bytes) {
  return (kind_of(kind) * CASTCHECK_KIND_SCALE) + bytes;
}

Servers::Servers(Program program) : program_(std::move(program)) {}
Servers::~Servers() = default;

WorkerPool Servers::serving(WorkerPool pool) {
  loading_seconds_ = kTimeoutsForLoading * pool.timeout_seconds;
  pool.before_run = [this](unsigned workers) { start(workers); };
  return pool;
}

BuildInfo Servers::build() {
  start(1);
  return {.name = std::string(kPythonBuild),
          .compiler = program_.interpreter,
          .compiler_version = versions_};
}

std::string Servers::sources() {
  start(1);
  return sources_;
}

void Servers::launch(unsigned count) {
  if (!failure_.empty()) throw Error("{}", failure_);
  if (program_.interpreter.empty()) program_.interpreter = users_interpreter();
  for (Slot& slot : slots_) {
    if (slot.has_loaded && !slot.server->is_idle()) slot = {};
  }
  slots_.resize(std::max<std::size_t>(slots_.size(), count));
  for (Slot& slot : std::span(slots_).first(count)) {
    if (!slot.server)
      slot.server = std::make_unique<Server>(program_, Function::kMostArrays * Function::kRoom);
  }
}

void Servers::start(unsigned count) {
  launch(count);
  try {
    for (Slot& slot : std::span(slots_).first(count)) {
      if (!slot.has_loaded) await_loading(*slot.server);
      slot.has_loaded = true;
    }
  } catch (const Error& error) {
    slots_.clear();
    failure_ =
        fmt::format("the subject does not load in {}: {}", program_.interpreter, error.what());
    throw Error("{}", failure_);
  }
}

void Servers::await_loading(Server& server) {
  const std::optional<std::string> packet = server.receive_within(loading_seconds_);
  if (!packet) throw Error("it took over {:g} s; --timeout allows more", loading_seconds_);
  const json reply = json::parse(*packet);
  if (reply.contains("error")) throw Error("{}", reply.value("error", ""));
  if (reply.contains("ended")) throw Error("Python {}", reply.value("ended", ""));
  // Else one result would stand for two subjects.
  if (!sources_.empty() && sources_ != reply.value("sources", ""))
    throw Error("its files changed during the run");
  versions_ = reply.at("versions");
  sources_ = reply.at("sources");
}

std::string dtype_of(const Format& format) {
  const int bits = 8 * format.storage_bytes();
  if (format.is_bool()) return "bool";
  if (format == kF32 || format == kF64) return fmt::format("float{}", bits);
  return fmt::format("{}int{}", format.is_integer() && format.is_signed ? "" : "u", bits);
}

Function::Function(const Servers& servers, unsigned worker, Signature signature)
    : server_(*servers.slots_.at(worker).server), signature_(std::move(signature)) {
  if (signature_.parameters.size() + signature_.results.size() > kMostArrays)
    throw Error("a Python subject takes and gives at most {} arrays", kMostArrays);
}

std::span<std::byte> Function::argument(std::size_t index) const {
  return server_.memory().subspan(index * kRoom, kRoom);
}

const std::vector<Array>& Function::call(const std::vector<Shape>& shapes, std::size_t offset) {
  if (request_.empty() || shapes != shapes_ || offset != offset_) {
    shapes_ = shapes;
    offset_ = offset;
    request_ = request();
  }
  if (const std::string_view reply = server_.exchange(request_); reply != reply_) {
    read(reply);
    reply_ = reply;
  }
  return results_;
}

std::string Function::request() const {
  json request{
      {"code", signature_.code}, {"tensors", kTensorsNames[signature_.tensors]}, {"room", kRoom}};
  request["arguments"] = json::array();
  std::size_t index = 0;
  for (const auto& [name, format] : signature_.parameters) {
    request["arguments"].push_back(
        {{"name", name},
         {"dtype", dtype_of(format)},
         {"shape", shapes_.at(index)},
         {"offset", (index * kRoom) + (offset_ * format.storage_bytes())}});
    ++index;
  }
  for (const Format& format : signature_.results)
    request["results"].push_back({{"format", name_of(format)}, {"offset", index++ * kRoom}});
  return request.dump(-1, ' ', false, json::error_handler_t::replace);
}

void Function::read(std::string_view reply) {
  const json fields = json::parse(reply, nullptr, /*allow_exceptions=*/false);
  if (fields.contains("raised"))
    throw Failed(Failure::Kind::kThrow, "raised " + fields.value("raised", ""));
  if (fields.contains("ended")) throw Failed(Failure::Kind::kCrash, fields.value("ended", ""));
  if (fields.contains("error")) throw Error("{}", fields.value("error", ""));
  if (!fields.contains("results")) throw Error("cannot read Python's reply");
  results_.clear();
  for (const json& one : fields.at("results")) {
    const int bytes = one.at(1);
    const Shape shape = one.at(2);
    std::size_t size = bytes;
    for (const std::size_t extent : shape) size *= extent;
    results_.push_back({type_of(one.at(0), bytes), shape,
                        argument(signature_.parameters.size() + results_.size()).first(size)});
  }
}

}  // namespace castcheck::python
