// Converts f16 to OCP e4m3fn. It rounds to nearest, ties to even, and saturates.
module f16_to_e4m3fn (
    input  wire [15:0] in,
    output wire [ 7:0] out
);
  wire [4:0] exponent = in[14:10];
  wire is_nan = &exponent && |in[9:0];

  // The biases are 15 and 7, so the field 9 is e4m3fn's least normal binade. Below it the
  // significand moves right. Far below it, f16's subnormals included, all that is left rounds to 0.
  wire is_normal = exponent >= 5'd9;
  wire [4:0] shift = is_normal ? 5'd0 : 5'd9 - exponent;
  wire [4:0] binades_up = is_normal ? exponent - 5'd9 : 5'd0;
  wire [19:0] aligned = {1'b1, in[9:0], 9'b0} >> shift;

  wire half = aligned[15];
  wire sticky = |aligned[14:0];
  wire rounds_up = half && (sticky || aligned[16]);
  wire [7:0] magnitude = {binades_up, 3'b0} + {4'b0, aligned[19:16]} + {7'b0, rounds_up};

  assign out = {in[15], is_nan ? 7'h7f : magnitude > 8'h7e ? 7'h7e : magnitude[6:0]};
endmodule
