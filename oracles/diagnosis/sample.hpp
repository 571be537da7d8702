// A few gaps from each binade of the source, with what the subject did in them. Diagnosis forms its
// explanations from the sample, and then counts them on every input.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "oracles/diagnosis/claim.hpp"
#include "oracles/observed.hpp"

namespace castcheck {

// The inputs from one value of the target up to the next.
struct Gap {
  std::vector<Piece> pieces;
  bool has_mismatch = false;
  bool only_neighbours = true;  // Every output is one of those two values.
};

struct Binade {
  std::uint64_t first = 0;  // A code.
  bool negative = false;
  int exponent = 0;
  Zone zone = Zone::kNormal;  // Of its first code.
  std::vector<Gap> gaps;      // Where the zone is not kBeyond, none of their pieces is.
};

// What the sample shows of the inputs of one sign.
struct Side {
  bool garbled = false;         // Most normal inputs give neither neighbour,
  bool garbled_bottom = false;  // or all in the lowest normal binade,
  bool garbled_top = false;     // or in the highest.
  bool misrounds = false;       // Many give the wrong neighbour.
  // Below the least normal value:
  bool wrong_subnormals = false;
  bool flushes = false;  // A whole gap gives zero, where rounding does not explain that.
  bool tiny_nans = false;
  bool fractions_are_false = false;  // To bool, all from 1/2 to 1 give false.
  // The last finite input gives `limit`, and so do all inputs from somewhere in the binade with
  // this exponent on.
  std::optional<int> plateau;
  Output limit;
};

struct Sample {
  Sample(const Claim& claim, const Observed& observed);

  std::vector<Binade> binades;  // By code.
  std::array<Side, 2> sides;    // Positive, negative.
  std::vector<Piece> pieces;    // Those of all gaps, and of the zeros, infinities and some NaNs.
};

}  // namespace castcheck
