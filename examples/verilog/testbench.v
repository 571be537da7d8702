// Applies each input of vectors.hex, and prints it with the converter's output.
module testbench;
  localparam integer VECTORS = 65536;

  reg [15:0] words[0:2*VECTORS-1];  // Each input, and then its expected output.
  reg [15:0] in;
  wire [7:0] out;
  integer i;

  f16_to_e4m3fn converter (
      .in (in),
      .out(out)
  );

  initial begin
    $readmemh("vectors.hex", words);
    for (i = 0; i < VECTORS; i = i + 1) begin
      in = words[2*i];
      #1 $display("%h %h", in, out);
    end
  end
endmodule
