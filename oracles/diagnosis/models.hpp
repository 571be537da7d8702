// Ways to round wrongly, and the evidence that a subject follows one.
//
// A gap is a witness for a model if the subject is wrong in it, and equals the model on all of it.
// It counts against the model if the subject gives only the gap's two values, but not as the model
// does. A gap with any other output holds some other fault, and is no evidence either way.
#pragma once

#include <optional>
#include <vector>

#include "oracles/diagnosis/sample.hpp"

namespace castcheck {

struct Model {
  Rounding rounding = Rounding::kNearestEven;
  // At most one of these comes first.
  std::uint64_t ignored_bits = 0;  // Of the source's magnitude.
  std::optional<Format> through;
  Rounding first_rounding = Rounding::kNearestEven;

  bool operator==(const Model&) const = default;

  bool has_first_step() const { return ignored_bits != 0 || through; }
  // The input must be finite.
  Expected predict(const Claim& claim, std::uint64_t input) const;
};

class ModelFit {
 public:
  static constexpr std::size_t kMaxModels = 16;

  // The inputs from `first` up to the next entry follow this model.
  struct Entry {
    std::uint64_t first = 0;
    std::optional<std::size_t> model;
    bool only_subnormals = false;
  };

  ModelFit(const Claim& claim, const Sample& sample);

  const Model& model(std::size_t index) const { return models_[index]; }
  const Entry& entry_for(std::uint64_t input) const;

 private:
  std::vector<Model> models_;
  std::vector<Entry> entries_{Entry{}};
};

}  // namespace castcheck
