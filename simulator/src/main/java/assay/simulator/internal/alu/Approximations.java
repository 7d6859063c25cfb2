package assay.simulator.internal.alu;

/** The {@code .approx} and {@code .full} instructions. */
final class Approximations {
  static final String SYNTAX =
      """
      div approx|full [ftz] f32
      rcp|sqrt|rsqrt|sin|cos|lg2|ex2 approx [ftz] f32
      rcp approx ftz f64
      rsqrt approx [ftz] f64
      tanh approx f16|f16x2|bf16|bf16x2|f32
      ex2 approx f16|f16x2
      ex2 approx ftz bf16|bf16x2
      """;

  private Approximations() {}

  static Form build(Opcode opcode) {
    Type type = opcode.type(0);
    FloatFormat format = FloatFormat.of(type);
    boolean flushes = opcode.has("ftz");
    String name = opcode.mnemonic();
    LaneFunction function =
        (a, b, _, _) -> {
          double x = format.decode(a, flushes);
          double value =
              switch (name) {
                case "div" -> x / format.decode(b, flushes);
                case "rcp" -> 1 / x;
                case "sqrt" -> Math.sqrt(x);
                case "rsqrt" -> 1 / Math.sqrt(x);
                case "sin" -> StrictMath.sin(x);
                case "cos" -> StrictMath.cos(x);
                case "lg2" -> StrictMath.log(x) / StrictMath.log(2);
                case "ex2" -> StrictMath.pow(2, x);
                default -> StrictMath.tanh(x);
              };
          long bits = format.encode(value, Rounding.NEAREST_EVEN);
          return flushes ? format.flush(bits) : bits;
        };
    return name.equals("div")
        ? Form.of(Unit.SPECIAL, function, type, type, type)
        : Form.of(Unit.SPECIAL, Pairs.lift(type, function), type, type);
  }
}
