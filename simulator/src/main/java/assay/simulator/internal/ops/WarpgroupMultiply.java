package assay.simulator.internal.ops;

import static assay.simulator.internal.matrix.WarpgroupProduct.ROWS;
import static assay.simulator.internal.matrix.WarpgroupProduct.ROWS_OF_WARP;

import assay.ptx.Type;
import assay.reference.device.Finding;
import assay.simulator.internal.engine.Block;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.MatrixQueue;
import assay.simulator.internal.engine.Party;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.SpanPort;
import assay.simulator.internal.engine.Stop;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.engine.Warpgroup;
import assay.simulator.internal.matrix.Descriptor;
import assay.simulator.internal.matrix.TiledProduct;
import assay.simulator.internal.matrix.WarpgroupProduct;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.SharedLayout;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Completion;
import assay.simulator.internal.race.Knowledge;
import assay.simulator.internal.race.Manner;
import assay.simulator.internal.race.Reach;
import assay.simulator.internal.race.Span;
import assay.simulator.internal.race.WarpClock;
import assay.simulator.internal.simd.Tiles;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * {@code wgmma.mma_async}. The product is made at once, when the fourth warp has come. Its operands
 * count as in use until the wait, so that an early access is reported whatever it would have seen.
 */
final class WarpgroupMultiply extends WholeWarp {
  private static final int NONE = -1;

  private final String opcode;
  private final WarpgroupProduct form;
  private final Tiling tiling;
  private final int[] sums;

  /** A's registers, or none if it has a descriptor. */
  private final int[] factors;

  private final int descriptorA;
  private final int descriptorB;
  private final int metadata;
  private final int selector;
  private final int keepsSums;
  private final boolean flipsKeeping;
  private final boolean negates;
  private final boolean transposesA;
  private final boolean transposesB;

  WarpgroupMultiply(Operands in, WarpgroupProduct form) {
    super(in);
    this.form = form;
    tiling = new Tiling(in, form.sumRegisters(), form::tiled);
    opcode = in.statement.opcode();
    boolean sparse = form.selectors() > 0;
    boolean inRegisters = in.count() > 1 && in.elements(in.get(1)).size() > 1;
    int scales = sparse ? 5 : 3;
    int transposes = form.factorBits() != Short.SIZE ? 0 : inRegisters ? 1 : 2;
    int count = scales + (form.isFloat() ? 3 : 1) + transposes;
    in.expectCount(count, count);
    sums = in.vector(0, form.sumRegisters(), Type.B32, true);
    factors =
        inRegisters ? in.vector(1, WarpgroupProduct.FACTOR_REGISTERS, Type.B32, false) : new int[0];
    descriptorA = inRegisters ? NONE : in.source(1, Type.B64);
    descriptorB = in.source(2, Type.B64);
    metadata = sparse ? in.source(3, Type.B32) : NONE;
    selector = sparse ? in.choice(4, form.selectors()) : 0;
    keepsSums = in.source(scales, Type.PRED);
    flipsKeeping = Operands.isNegated(in.get(scales));
    negates = form.isFloat() && isMinus(in, scales + 1) != isMinus(in, scales + 2);
    transposesA = transposes == 2 && in.choice(count - 2, 2) == 1;
    transposesB = transposes > 0 && in.choice(count - 1, 2) == 1;
  }

  private static boolean isMinus(Operands in, int index) {
    if (Math.abs(in.constant(index)) != 1) {
      throw in.error("needs 1 or -1 as operand " + (index + 1));
    }
    return in.constant(index) < 0;
  }

  @Override
  boolean execute(Party party) {
    Warp warp = party.warp();
    warp.clock.synchronize(Lanes.ALL, true);
    List<Party> group = warp.group().meet(party);
    if (!group.isEmpty()) {
      multiply(group, warp.group().begin());
    }
    return !group.isEmpty();
  }

  private static WarpgroupMultiply of(Party party) {
    return (WarpgroupMultiply) party.op();
  }

  private void multiply(List<Party> group, Completion end) {
    List<Span> spans = start(group, end);
    var second = new Descriptor(uniform(group, op -> op.descriptorB, "descriptor"));
    Page right =
        fetch(
            group.getFirst().warp(),
            spans,
            second,
            transposesB,
            0,
            form.columns(),
            form.depthOfB());
    var first =
        new Descriptor(
            descriptorA == NONE ? 0 : uniform(group, op -> op.descriptorA, "descriptor"));
    boolean keeps = (uniform(group, op -> op.keepsSums, "scale-d") != 0) != flipsKeeping;
    var left = new ArrayList<Page>();
    for (int i = 0; descriptorA != NONE && i < Warpgroup.WARPS; i++) {
      left.add(
          fetch(
              group.get(i).warp(),
              spans.subList(i, i + 1),
              first,
              transposesA,
              i * ROWS_OF_WARP,
              ROWS_OF_WARP,
              form.depthOfA()));
    }
    TiledProduct tiled = tiling.product();
    if (tiled == null || negates || !multiplyTiles(tiled, group, left, right, keeps)) {
      multiplyElements(group, left, right, keeps);
    }
    group.getFirst().warp().block.charge(form.columns());
  }

  /** Does nothing and returns false if an operand is undefined, or the twin declines. */
  private boolean multiplyTiles(
      TiledProduct product, List<Party> group, List<Page> left, Page right, boolean keeps) {
    Tiles tiles =
        group.getFirst().warp().block.worker.tiles.fit(product.m(), product.n(), product.k());
    if (!Tiling.pack(right, product.n(), transposesB, tiles.b, product.n(), 0)) {
      return false;
    }
    if (!keeps) {
      Arrays.fill(tiles.sums, 0, ROWS * product.n(), 0);
    }
    for (int i = 0; i < Warpgroup.WARPS; i++) {
      Register[] registers = group.get(i).frame().registers;
      WarpgroupMultiply op = of(group.get(i));
      int row = i * ROWS_OF_WARP;
      if (!Tiling.areDefined(registers, op.factors)
          || (keeps && !Tiling.areDefined(registers, op.sums))) {
        return false;
      }
      if (left.isEmpty()) {
        Tiling.pack(registers, op.factors, 0, product.a(), tiles.a, row);
      } else if (!Tiling.pack(left.get(i), ROWS_OF_WARP, transposesA, tiles.a, ROWS, row)) {
        return false;
      }
      if (keeps) {
        Tiling.pack(registers, op.sums, 0, product.sums(), tiles.sums, row);
      }
    }
    if (!product.twin().multiply(tiles)) {
      return false;
    }
    for (int i = 0; i < Warpgroup.WARPS; i++) {
      Party party = group.get(i);
      Tiling.unpack(
          party.warp(),
          party.frame().registers,
          of(party).sums,
          product.sums(),
          tiles.sums,
          i * ROWS_OF_WARP);
    }
    return true;
  }

  private void multiplyElements(List<Party> group, List<Page> left, Page right, boolean keeps) {
    var a = new Tile(ROWS, form.depthOfA());
    var b = new Tile(form.columns(), form.depthOfB());
    var d = new Tile(ROWS, form.columns());
    long[] words = new long[metadata == NONE ? 0 : Warpgroup.WARPS * Lanes.COUNT];
    b.read(0, form.columns(), right, form.factorBits(), transposesB);
    for (int i = 0; i < Warpgroup.WARPS; i++) {
      Party party = group.get(i);
      if (left.isEmpty()) {
        a.read(i * ROWS_OF_WARP, registers(party, of(party).factors), form::readFactor);
      } else {
        a.read(i * ROWS_OF_WARP, ROWS_OF_WARP, left.get(i), form.factorBits(), transposesA);
      }
      if (keeps) {
        d.read(i * ROWS_OF_WARP, registers(party, of(party).sums), form::readSums);
      }
      if (metadata != NONE) {
        System.arraycopy(
            readMetadata(party, i * ROWS_OF_WARP, a), 0, words, i * Lanes.COUNT, Lanes.COUNT);
      }
    }
    if (negates) {
      form.negate(a.values);
    }
    form.multiply(a.values, b.values, d.values, words, selector);
    d.inherit(a, b);
    for (int i = 0; i < Warpgroup.WARPS; i++) {
      int warp = i;
      Party party = group.get(i);
      d.write(
          party.warp(),
          i * ROWS_OF_WARP,
          ROWS_OF_WARP,
          registers(party, of(party).sums),
          all -> form.writeSums(all, warp));
    }
  }

  /** Puts the product into each warp's queue, and returns each one's read of shared memory. */
  private List<Span> start(List<Party> group, Completion end) {
    var clocks = new ArrayList<WarpClock>();
    for (Party party : group) {
      WarpgroupMultiply op = of(party);
      if (!op.opcode.equals(opcode) || op.factors.length != factors.length) {
        throw fail(
            party,
            Finding.Kind.ABSENT_LANE,
            "the warps of a warpgroup execute different kinds of wgmma");
      }
      clocks.add(party.warp().clock);
    }
    Knowledge news = WarpClock.over(clocks).join(end.news());
    var spans = new ArrayList<Span>();
    for (Party party : group) {
      WarpgroupMultiply op = of(party);
      var product = new MatrixQueue.Product(party.instruction(), form.accumulator(), end, news);
      party
          .warp()
          .products()
          .start(product, registers(party, op.factors), registers(party, op.sums));
      spans.add(
          new Span(
              party.warp().clock,
              0,
              party.instruction(),
              Access.Mode.COPY_SOURCE,
              Manner.MATRIX,
              Reach.NONE,
              end));
    }
    return spans;
  }

  private Page fetch(
      Warp warp,
      List<Span> spans,
      Descriptor from,
      boolean transposed,
      int firstRow,
      int rows,
      int depth) {
    int bits = form.factorBits();
    int[] chunks =
        transposed
            ? from.chunks(true, 0, depth, firstRow * bits / Byte.SIZE, rows * bits / Byte.SIZE)
            : from.chunks(false, firstRow, rows, 0, depth * bits / Byte.SIZE);
    Block block = warp.block;
    SpanPort port = block.worker.spans();
    Page stage = port.stage(chunks.length * SpanPort.CHUNK);
    port.gather(
        warp,
        spans,
        block.shared.addressAt(from.start()) + SharedLayout.ofRank(block.rank),
        chunks);
    return stage.prefix(chunks.length * SpanPort.CHUNK);
  }

  private long[] readMetadata(Party party, int firstRow, Tile a) {
    Register register = party.register(of(party).metadata);
    int depth = form.depthOfA();
    if (register.undefined != 0) {
      long[] masks = new long[Lanes.COUNT];
      Arrays.setAll(masks, register::undefinedBits);
      for (int rows = form.markedRows(masks, selector); rows != 0; rows &= rows - 1) {
        a.mark(
            (firstRow + Integer.numberOfTrailingZeros(rows)) * depth, register.origin(Lanes.ALL));
      }
    } else {
      long[] rows =
          Arrays.copyOfRange(a.values, firstRow * depth, (firstRow + ROWS_OF_WARP) * depth);
      String fault = form.fault(register.values(), selector, rows);
      if (fault != null) {
        throw fail(party, Finding.Kind.INVALID_OPERAND, fault);
      }
    }
    return register.values();
  }

  /** The value of an operand that all 128 threads must agree on. */
  private static long uniform(
      List<Party> group, ToIntFunction<WarpgroupMultiply> slot, String name) {
    long value = group.getFirst().register(slot.applyAsInt(of(group.getFirst()))).get(0);
    for (Party party : group) {
      Register register = party.register(slot.applyAsInt(of(party)));
      if (party.warp().defined(register, Lanes.ALL, party.instruction(), "is a wgmma's " + name)
          != Lanes.ALL) {
        throw Stop.finished();
      }
      if (register.get(0) != value || register.lanesLike(0, Lanes.ALL) != Lanes.ALL) {
        throw fail(
            party,
            Finding.Kind.INVALID_OPERAND,
            "the threads of a warpgroup differ in a wgmma's " + name);
      }
    }
    return value;
  }

  private static List<Register> registers(Party party, int[] slots) {
    var registers = new ArrayList<Register>(slots.length);
    for (int slot : slots) {
      registers.add(party.register(slot));
    }
    return registers;
  }

  private static Stop fail(Party party, Finding.Kind kind, String message) {
    return party.warp().fail(kind, message, "executed", party.instruction(), Lanes.ALL);
  }
}
