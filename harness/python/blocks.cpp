#include "harness/python/blocks.hpp"

#include <cstring>

#include "harness/adapter/abi.h"
#include "harness/blocks/check_blocks.hpp"
#include "harness/blocks/probes.hpp"
#include "harness/dispatch/check_part.hpp"
#include "harness/operations/passes.hpp"
#include "harness/python/casts.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

python::Signature block_signature(const Cast& cast) {
  const bool is_nv = cast.blocking == Blocking::kNv;
  python::Signature signature{cast.code, cast.tensors, {{"x", cast.from}}, {cast.to}};
  if (cast.operation == Operation::kQuantise) {
    signature.results.insert(signature.results.begin(), is_nv ? kE4m3fn : kE8m0fnu);
  } else {
    signature.parameters.push_back({"scales", kU8});
  }
  if (is_nv) signature.parameters.push_back({"tensor_scale", kF32});
  return signature;
}

std::size_t size_of(const python::Array& array) {
  return array.bytes.size() / (array.type % CASTCHECK_KIND_SCALE);
}

// `due` results must come, and up to `most` may. Those that a ragged call lacks stay unwritten.
void require_size(const python::Array& array, const char* what, std::size_t due, std::size_t most,
                  const BlockClaim& claim, std::size_t length) {
  const std::size_t size = size_of(array);
  if (size <= most && (size >= due || length % claim.size() != 0)) return;
  throw Error("{} elements need {} {}, and the subject gave {}{}", length, due, what, size,
              claim.element.bits() == 4 ? "; --packing says whether two share a byte" : "");
}

void copy_codes(const python::Array& array, const Format& format, Bytes codes) {
  const int bytes = array.type % CASTCHECK_KIND_SCALE;
  const bool is_value = array.type / CASTCHECK_KIND_SCALE == CASTCHECK_VALUE;
  const int wanted = format.storage_bytes();
  if (bytes == wanted) {
    std::memcpy(codes.data(), array.bytes.data(), array.bytes.size());
    return;
  }
  for (std::size_t i = 0; i < size_of(array); ++i) {
    const std::uint64_t raw = load_word(array.bytes.data(), i, bytes);
    // An integer may hold a packed pair.
    const Output got =
        is_value ? read_output({Layout::Kind::kValue, bytes}, raw, format) : Output{raw};
    if (got.kind != Output::Kind::kCode || got.bits > low_bits(8 * wanted)) {
      throw Error("the subject gave {}, which is no {} of {}",
                  is_value ? output_meaning(format, got) : fmt::format("{:#x}", raw),
                  is_value ? "value" : "code", name_of(format));
    }
    std::memcpy(&codes[i * wanted], &got.bits, wanted);
  }
}

// Under a scale of NaN or zero the elements are open, and a division leaves no codes there.
void clear_open_elements(const BlockArrays& arrays, const python::Array& elements) {
  const std::size_t block_bytes = arrays.claim.size() * (elements.type % CASTCHECK_KIND_SCALE);
  for (std::size_t first = 0; first < elements.bytes.size(); first += block_bytes) {
    if (unit_of(arrays.claim, arrays.scales[first / block_bytes]).kind == Value::Kind::kNumber)
      continue;
    std::memset(&elements.bytes[first], 0, std::min(block_bytes, elements.bytes.size() - first));
  }
}

void call_python(python::Function& function, const BlockArrays& arrays, std::size_t length) {
  const BlockClaim& claim = arrays.claim;
  std::vector<python::Shape> shapes;
  const auto pass = [&](const void* data, std::size_t bytes, const python::Shape& shape) {
    std::memcpy(function.argument(shapes.size()).data(), data, bytes);
    shapes.push_back(shape);
  };
  pass(arrays.in.data(), arrays.in.size(), {claim.quantises ? length : arrays.in.size()});
  if (!claim.quantises) pass(arrays.scales.data(), arrays.scales.size(), {arrays.scales.size()});
  if (claim.blocking == Blocking::kNv) pass(&claim.tensor_scale, sizeof claim.tensor_scale, {});
  const std::vector<python::Array>& results = function.call(shapes);
  if (claim.quantises) {
    require_size(results.front(), "scales, which come first", arrays.scales.size(),
                 arrays.scales.size(), claim, length);
    require_size(results.back(), "bytes", element_bytes(claim, length), arrays.out.size(), claim,
                 length);
    copy_codes(results.front(), claim.blocking == Blocking::kNv ? kE4m3fn : kE8m0fnu,
               arrays.scales);
    if (claim.packing == Packing::kNone && size_of(results.back()) != results.back().bytes.size())
      clear_open_elements(arrays, results.back());
    copy_codes(results.back(), claim.element, arrays.out);
    return;
  }
  // It cannot tell that a last nibble is padding.
  const std::size_t most = claim.packing == Packing::kNone ? length : 2 * arrays.in.size();
  python::Array values = results.front();
  require_size(values, "values", length, most, claim, length);
  values.bytes = values.bytes.first(
      std::min(values.bytes.size(), length * (values.type % CASTCHECK_KIND_SCALE)));
  copy_codes(values, claim.wide, arrays.out);
}

}  // namespace

BlockSubject python_block_subject(const Cast& cast, const python::Servers& servers,
                                  unsigned worker) {
  const auto function = std::make_shared<python::Function>(servers, worker, block_signature(cast));
  return {[function](const BlockArrays& arrays, std::size_t length) {
            call_python(*function, arrays, length);
          },
          /*is_remote=*/true};
}

bool try_python_blocks(const Cast& cast, python::Servers& servers, const WorkerPool& pool) {
  WorkerPool quiet = servers.serving(pool);
  quiet.on_progress = nullptr;
  if (!python::has_cast(servers, cast, quiet)) return false;
  const BlockClaim claim = claims_of(cast, 0).front();
  const auto failure = quiet.run(1, [&](Worker&) {
    convert_blocks(python_block_subject(cast, servers, 0), claim,
                   plain_blocks(claim, 8 * claim.size()));
  });
  if (!failure || !python::is_mistake_in_code(*failure)) return true;
  throw Error("the subject {}\n  `x` is a flat {} array of {}, and {}", failure->text,
              python::kTensorsNames[cast.tensors], python::dtype_of(cast.from),
              claim.quantises ? "the result is (scales, elements)" : "`scales` one of uint8");
}

Result check_python_blocks(const Cast& cast, python::Servers& servers, Coverage planned,
                           const WorkerPool& pool) {
  return checked_part(cast, label_of_blocks(cast, planned), [&](Result& result) {
    Adapter adapter;
    std::vector<const Adapter*> passes;
    if (try_python_blocks(cast, servers, pool)) {
      passes.push_back(&adapter);
    } else {
      skip_for_condition(cast, result);
    }
    result.builds = {adapter.info = servers.build()};
    if (result.shard) result.shard->sources = servers.sources();
    const auto load = [&](Calls& calls, std::size_t) {
      return python_block_subject(cast, servers, calls.worker().index());
    };
    run_block_passes(cast, passes, load, planned, servers.serving(pool), result);
  });
}

}  // namespace castcheck
