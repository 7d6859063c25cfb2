import static java.lang.constant.ConstantDescs.CD_Float;
import static java.lang.constant.ConstantDescs.CD_float;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;

import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.simulator.Simulator;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Asks whether compiling PTX to bytecode would pay. It runs two stretches of arithmetic on the
 * simulator, and as one generated loop over the lanes that keeps temporaries in JVM locals. The
 * generated code makes no checks and keeps no counts, so it is the best that a compiler could do
 * for that design. After {@code ./assay --version}:
 *
 * <pre>java -cp 'target/app/lib/*' simulator/src/bench/FusedBytecode.java</pre>
 */
public final class FusedBytecode {
  private static final int LANES = 32;
  private static final int TRIPS = 100_000;
  private static final int BATCHES = 25;
  private static final ClassDesc LONGS = CD_long.arrayType();

  /** The index arithmetic in the loop of gemv_block. */
  private static final String ADDRESSES =
      """
      cvt.s64.s32 d1, k; mul.wide.s32 d2, k, 2; add.s64 dx, dbase, d2; add.s64 d3, dbase, d1;
      shl.b64 d4, d3, 1; add.s64 dw, dbase, d4; add.s32 k, k, 256;
      """;

  /** Eight 4-bit codes, decoded and multiplied. */
  private static final String DECODING =
      """
      shr.u32 t1, w, 3; and.b32 t2, t1, 15; cvt.rn.f32.s32 t3, t2; fma.rn.f32 sum, t3, x, sum;
      add.s32 w, w, 77;
      """
          .repeat(8);

  /** The registers that outlive a stretch. */
  private static final List<String> LIVE = List.of("k", "w", "x", "sum", "dbase", "dx", "dw");

  private FusedBytecode() {}

  public static void main(String[] args) throws Throwable {
    for (String code : List.of(ADDRESSES, DECODING)) {
      int instructions = code.split(";").length - 1;
      double interpreted = interpret(code);
      long start = System.nanoTime();
      MethodHandle fused = compile(code);
      long[][] registers = new long[LIVE.size()][LANES];
      double best = Double.MAX_VALUE;
      double first = 0;
      double generating = (System.nanoTime() - start) / 1e6;
      for (int batch = 0; batch < BATCHES; batch++) {
        long before = cpu();
        for (int trip = 0; trip < TRIPS; trip++) {
          fused.invokeExact(registers);
        }
        first = batch == 0 ? cpu() - before : first;
        best = Math.min(best, cpu() - before);
      }
      double perInstruction = (double) TRIPS * instructions;
      System.out.printf(
          "%s: interpreted %.1f ns per warp instruction; fused %.1f warm, %.1f over its first %d"
              + " trips, after %.0f ms to generate%n",
          code.equals(ADDRESSES) ? "addresses" : "decoding",
          interpreted / perInstruction,
          best / perInstruction,
          first / perInstruction,
          TRIPS,
          generating);
    }
  }

  private static long cpu() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
  }

  /** The least nanoseconds for all trips, beyond those of the loop around the code. */
  private static double interpret(String code) {
    return timeLoop(code) - timeLoop("");
  }

  private static double timeLoop(String code) {
    String ptx =
        """
        .version 8.0 .target sm_80 .address_size 64
        .entry k(.param .u64 in) {
          .reg .b32 k, w, x, sum, trip, t<4>; .reg .b64 dbase, dx, dw, d<5>; .reg .pred more;
          ld.param.u64 dbase, [in]; mov.u32 k, %%tid.x; mad.wide.u32 d0, k, 4, dbase;
          ld.global.u32 w, [d0]; ld.global.u32 x, [d0]; mov.b32 sum, 0; mov.u32 trip, 0;
          LOOP: %s add.u32 trip, trip, 1; setp.lt.u32 more, trip, %d; @more bra LOOP;
        }
        """
            .formatted(code, TRIPS);
    try (var device = new Simulator(1)) {
      Kernel kernel = device.load("loop.ptx", ptx).kernel("k");
      DeviceBuffer in = device.allocate("in", LANES * Integer.BYTES);
      in.fill((byte) 0x3c);
      var launch = new Launch(Dim3.of(1), Dim3.of(LANES), 0, List.of(Argument.pointer(in)));
      long best = Long.MAX_VALUE;
      for (int batch = 0; batch < BATCHES; batch++) {
        long before = cpu();
        device.launch(kernel, launch);
        best = Math.min(best, cpu() - before);
      }
      return best;
    }
  }

  private static MethodHandle compile(String code) throws ReflectiveOperationException {
    byte[] bytes =
        ClassFile.of()
            .build(
                ClassDesc.of("Fused"),
                type ->
                    type.withMethodBody(
                        "run",
                        MethodTypeDesc.of(CD_void, LONGS.arrayType()),
                        ClassFile.ACC_STATIC,
                        body -> new Emitter(body).loop(code)));
    MethodHandles.Lookup fused = MethodHandles.lookup().defineHiddenClass(bytes, true);
    return fused.findStatic(
        fused.lookupClass(), "run", MethodType.methodType(void.class, long[][].class));
  }

  private static final class Emitter {
    private static final int LANE = 1;
    private static final int FIRST_ARRAY = 2;

    private final CodeBuilder out;
    private final Map<String, Integer> locals = new LinkedHashMap<>();

    Emitter(CodeBuilder out) {
      this.out = out;
    }

    void loop(String code) {
      for (int i = 0; i < LIVE.size(); i++) {
        out.aload(0).loadConstant(i).aaload().astore(FIRST_ARRAY + i);
      }
      out.iconst_0().istore(LANE);
      Label top = out.newBoundLabel();
      var written = new ArrayList<String>();
      for (String instruction : code.strip().split(";")) {
        String[] words = instruction.strip().split(",? ");
        emit(words);
        out.lstore(local(words[1]));
        written.add(words[1]);
      }
      for (String name : LIVE.stream().filter(written::contains).toList()) {
        out.aload(FIRST_ARRAY + LIVE.indexOf(name)).iload(LANE).lload(local(name)).lastore();
      }
      out.iinc(LANE, 1).iload(LANE).loadConstant(LANES).if_icmplt(top).return_();
    }

    private void emit(String[] words) {
      push(words[2]);
      switch (words[0]) {
        case "cvt.s64.s32" -> out.l2i().i2l();
        case "mul.wide.s32" -> out.l2i().i2l().loadConstant(Long.parseLong(words[3])).lmul();
        case "add.s64" -> push(words[3]).ladd();
        case "add.s32" -> push(words[3]).ladd().loadConstant(0xffffffffL).land();
        case "and.b32" -> push(words[3]).land();
        case "shl.b64" -> push(words[3]).l2i().lshl();
        case "shr.u32" -> push(words[3]).l2i().lushr();
        case "cvt.rn.f32.s32" -> toBits(out.l2i().i2f());
        case "fma.rn.f32" -> {
          toFloat(out);
          toFloat(push(words[3]));
          toFloat(push(words[4]));
          var signature = MethodTypeDesc.of(CD_float, CD_float, CD_float, CD_float);
          toBits(out.invokestatic(ClassDesc.of("java.lang.Math"), "fma", signature));
        }
        default -> throw new IllegalArgumentException(words[0]);
      }
    }

    private CodeBuilder push(String operand) {
      if (Character.isDigit(operand.charAt(0))) {
        return out.loadConstant(Long.parseLong(operand));
      }
      if (!locals.containsKey(operand)) {
        out.aload(FIRST_ARRAY + LIVE.indexOf(operand)).iload(LANE).laload().lstore(local(operand));
      }
      return out.lload(local(operand));
    }

    private int local(String name) {
      return locals.computeIfAbsent(name, _ -> FIRST_ARRAY + LIVE.size() + 2 * locals.size());
    }

    private static void toFloat(CodeBuilder code) {
      code.l2i().invokestatic(CD_Float, "intBitsToFloat", MethodTypeDesc.of(CD_float, CD_int));
    }

    private static void toBits(CodeBuilder code) {
      code.invokestatic(CD_Float, "floatToRawIntBits", MethodTypeDesc.of(CD_int, CD_float))
          .i2l()
          .loadConstant(0xffffffffL)
          .land();
    }
  }
}
