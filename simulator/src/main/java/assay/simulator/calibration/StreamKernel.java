package assay.simulator.calibration;

import java.util.Locale;
import java.util.StringJoiner;

/**
 * The PTX of a loop over global memory. Its parameters give the steps between lanes, warps, blocks,
 * slots and trips, so that one module serves every {@link Walk}.
 *
 * @param width the bytes that a lane moves at once
 * @param slots the accesses that a lane starts in a trip before it uses the first
 * @param work the pairs of a bit operation and a multiply-add that each access feeds
 * @param barrier whether each trip ends in a barrier
 * @param overlap whether it uses programmatic dependent launch
 */
record StreamKernel(Kind kind, int width, int slots, int work, boolean barrier, boolean overlap) {
  static final String ENTRY = "stream";
  static final int RING_DEPTH = 2;
  private static final int WORDS = 4;

  /** What a slot does. */
  enum Kind {
    LOAD,
    STORE,
    COPY,
    ATOMIC,
    /** Loads from x too, and the block ends by storing one sum, as a GEMV does. */
    DOT,
    /** The same, with the data fetched two trips ahead by {@code cp.async}. */
    RING
  }

  static StreamKernel of(Kind kind, int width, int slots) {
    return new StreamKernel(kind, width, slots, 0, false, false);
  }

  @Override
  public String toString() {
    return "%s %sx%sB%s%s%s"
        .formatted(
            kind.name().toLowerCase(Locale.ROOT),
            slots,
            width,
            work == 0 ? "" : " work=" + work,
            barrier ? " barrier" : "",
            overlap ? " overlap" : "");
  }

  boolean reduces() {
    return kind == Kind.DOT || kind == Kind.RING;
  }

  boolean writes() {
    return kind == Kind.STORE || kind == Kind.COPY || kind == Kind.ATOMIC;
  }

  /** Without the bounds, ptxas delays loads in order to stay within 32 registers. */
  String ptx() {
    return """
        .version 8.0
        .target sm_%s
        .address_size 64
        .extern .shared .align 16 .b8 ring[];
        .visible .entry stream(.param .u64 data, .param .u64 x, .param .u64 out,
            .param .u32 trips, .param .u32 laneStep, .param .u32 warpStep, .param .u32 blockStep,
            .param .u32 slotStep, .param .u32 tripStep, .param .u32 xWarpStep)
        .maxntid 512 .minnctapersm 2 {
        .shared .align 4 .b8 partial[128];
        .reg .pred %%p;
        .reg .b32 %%thread, %%lane, %%warp, %%block, %%left, %%mix, %%ring, %%turn, %%s, %%t;
        .reg .b32 %%sum<4>, %%v<64>, %%u<64>;
        .reg .b64 %%data, %%x, %%out, %%slot, %%trip, %%at, %%wide;
        %s%s
        setp.eq.u32 %%p, %%left, 0;
        @%%p bra done;
        again:
        .pragma "nounroll";
        %s
        add.s64 %%data, %%data, %%trip;
        add.s64 %%x, %%x, %%trip;
        sub.u32 %%left, %%left, 1;
        setp.ne.u32 %%p, %%left, 0;
        @%%p bra again;
        done:
        %s
        ret;
        }
        """
        .formatted(overlap ? 90 : 80, addresses(), prologue(), trip(), epilogue());
  }

  private String addresses() {
    return """
        mov.u32 %thread, %tid.x;
        and.b32 %lane, %thread, 31;
        shr.u32 %warp, %thread, 5;
        mov.u32 %block, %ctaid.x;
        ld.param.u32 %left, [trips];
        ld.param.u32 %t, [slotStep];
        cvt.u64.u32 %slot, %t;
        ld.param.u32 %t, [tripStep];
        cvt.u64.u32 %trip, %t;
        ld.param.u32 %t, [laneStep];
        mul.lo.u32 %s, %lane, %t;
        ld.param.u32 %t, [xWarpStep];
        mad.lo.u32 %t, %warp, %t, %s;
        cvt.u64.u32 %wide, %t;
        ld.param.u64 %x, [x];
        add.s64 %x, %x, %wide;
        ld.param.u32 %t, [warpStep];
        mad.lo.u32 %s, %warp, %t, %s;
        ld.param.u32 %t, [blockStep];
        mad.lo.u32 %s, %block, %t, %s;
        cvt.u64.u32 %wide, %s;
        ld.param.u64 %data, [data];
        add.s64 %data, %data, %wide;
        ld.param.u64 %out, [out];
        mov.b32 %mix, 0;
        mov.b32 %sum0, 0;
        mov.b32 %sum1, 0;
        mov.b32 %sum2, 0;
        mov.b32 %sum3, 0;
        """
        + (writes() ? "add.s64 %out, %out, %wide;\n" : "");
  }

  private String prologue() {
    String start = overlap ? "griddepcontrol.launch_dependents;\n" : "";
    if (kind != Kind.RING) {
      return start;
    }
    var code = new StringBuilder("mov.u32 %ring, ring;\nmov.u32 %turn, 0;\n");
    code.append("mad.lo.u32 %%ring, %%warp, %s, %%ring;\n".formatted(RING_DEPTH * tripBytes()));
    code.append("mad.lo.u32 %%ring, %%lane, %s, %%ring;\n".formatted(width));
    for (int ahead = 0; ahead < RING_DEPTH; ahead++) {
      code.append("add.u32 %%s, %%ring, %s;\n".formatted(ahead * tripBytes()));
      code.append(fetch(ahead)).append("add.s64 %data, %data, %trip;\n");
    }
    return code + awaitEarlier() + start;
  }

  private String trip() {
    String store = "st.global%1$s [%%at], %2$s;\n";
    String code =
        switch (kind) {
          case LOAD -> load("data", "v") + awaitEarlier() + consume("v");
          case STORE -> eachSlot("out", store, "");
          case COPY -> load("data", "v") + eachSlot("out", store, "v");
          case ATOMIC -> eachSlot("out", "red.global.add.f32 [%%at], 0f3f800000;\n", "");
          case DOT -> load("data", "v") + awaitEarlier() + load("x", "u") + consume("u");
          case RING -> load("x", "u") + readRing() + consume("u") + refill();
        };
    return code + (writes() ? "add.s64 %out, %out, %trip;\n" : "") + (barrier ? "bar.sync 0;" : "");
  }

  /** A store that could happen keeps the loads alive. */
  private String epilogue() {
    String total =
        """
        add.rn.f32 %sum0, %sum0, %sum1;
        add.rn.f32 %sum2, %sum2, %sum3;
        add.rn.f32 %sum0, %sum0, %sum2;
        xor.b32 %mix, %mix, %sum0;
        """;
    if (!reduces()) {
      return total
          + awaitEarlier()
          + "setp.eq.u32 %p, %mix, 0x9e3779b9;\n@%p st.global.u32 [%out], %mix;";
    }
    var code = new StringBuilder(total);
    for (int distance = 16; distance > 0; distance /= 2) {
      code.append("shfl.sync.bfly.b32 %%t, %%mix, %s, 31, -1;\n".formatted(distance));
      code.append("add.rn.f32 %mix, %mix, %t;\n");
    }
    return code
        + """
        mov.u32 %s, partial;
        mad.lo.u32 %s, %warp, 4, %s;
        setp.eq.u32 %p, %lane, 0;
        @%p st.shared.u32 [%s], %mix;
        bar.sync 0;
        setp.ne.u32 %p, %thread, 0;
        @%p ret;
        ld.shared.u32 %mix, [partial];
        mov.u32 %s, %ctaid.y;
        mov.u32 %t, %nctaid.x;
        mad.lo.u32 %s, %s, %t, %block;
        mad.wide.u32 %out, %s, 4, %out;
        st.global.u32 [%out], %mix;
        """;
  }

  private String awaitEarlier() {
    return overlap ? "griddepcontrol.wait;\n" : "";
  }

  private String load(String from, String into) {
    return eachSlot(from, "ld.global%1$s %2$s, [%%at];\n", into);
  }

  /** Fetches to the ring at {@code %s}, if more than {@code ahead} trips are left. */
  private String fetch(int ahead) {
    return "setp.gt.u32 %%p, %%left, %s;\n".formatted(ahead)
        + eachSlot("data", "@%%p cp.async.cg.shared.global [%%s+%3$s], [%%at], 16;\n", "")
        + "cp.async.commit_group;\n";
  }

  private String readRing() {
    return "cp.async.wait_group 1;\nadd.u32 %s, %ring, %turn;\n"
        + eachSlot("", "ld.shared%1$s %2$s, [%%s+%3$s];\n", "v");
  }

  private String refill() {
    return fetch(RING_DEPTH) + "xor.b32 %%turn, %%turn, %s;\n".formatted(tripBytes());
  }

  private int tripBytes() {
    return slots * Walk.LANES * width;
  }

  private int words() {
    return Math.ceilDiv(width, Integer.BYTES);
  }

  /** The form takes the access's type, its registers and its offset in the ring. */
  private String eachSlot(String base, String form, String registers) {
    var code = new StringBuilder();
    String type = words() > 1 ? ".v" + words() + ".u32" : ".u" + Byte.SIZE * width;
    for (int slot = 0; slot < slots; slot++) {
      if (!base.isEmpty()) {
        code.append(slot == 0 ? "mov.b64 %at, %" + base + ";\n" : "add.s64 %at, %at, %slot;\n");
      }
      var list = words() > 1 ? new StringJoiner(", ", "{", "}") : new StringJoiner("");
      for (int word = 0; word < words(); word++) {
        list.add(registers.isEmpty() ? "%lane" : "%" + registers + (slot * WORDS + word));
      }
      code.append(form.formatted(type, list, slot * Walk.LANES * width));
    }
    return code.toString();
  }

  private String consume(String factors) {
    var code = new StringBuilder();
    for (int slot = 0; slot < slots; slot++) {
      for (int i = 0; i < Math.max(work, words()); i++) {
        int at = slot * WORDS + i % words();
        if (work > 0) {
          code.append("lop3.b32 %%t, %%v%s, %s, 0x3c000000, 0xea;\n".formatted(at, 0xf00 + i));
        }
        code.append(
            "fma.rn.f32 %%sum%1$s, %%%2$s, %%%3$s, %%sum%1$s;\n"
                .formatted((slot + i) % WORDS, work > 0 ? "t" : "v" + at, factors + at));
      }
    }
    return code.toString();
  }
}
