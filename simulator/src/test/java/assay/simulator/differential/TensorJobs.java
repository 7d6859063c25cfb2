package assay.simulator.differential;

import assay.reference.device.TensorMap;
import assay.reference.device.TensorMap.Axis;
import assay.reference.device.TensorMap.Element;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Tensor copies, with maps that the driver makes and maps that the kernel makes. */
final class TensorJobs {
  private static final int BYTES = 1 << 15;
  private static final int TILE = 8192;
  private static final String LOAD =
      "cp.async.bulk.tensor.RANK.shared::cluster.global.mbarrier::complete_tx::bytes";
  private static final String STORE = "cp.async.bulk.tensor.RANK.global.shared::cta.bulk_group";
  private static final String REDUCE =
      "cp.reduce.async.bulk.tensor.RANK.global.shared::cta.%s.bulk_group";
  private static final List<String> SCOPES = List.of("cta", "cluster", "gpu", "sys");

  /** The tile starts out as the start of the input. */
  private static final String START =
      """
      .reg .b64 %map, %address, %w<4>;
      .reg .b32 %tile, %r<4>;
      .reg .b16 %ranks;
      .reg .pred %p, %q;
      .shared .align 1024 .b8 tile[8192];
      .shared .align 128 .b8 draft[128];
      .shared .align 8 .b64 barrier;
      setp.eq.u32 %q, %thread, 0;
      @%q mbarrier.init.shared.b64 [barrier], 1;
      mov.u32 %tile, tile;
      mad.lo.u32 %tile, %thread, 16, %tile;
      mad.wide.u32 %address, %thread, 16, %in;
      """
          + BulkJobs.POLICY
          + copy("global", "%address", "shared", "%tile")
          + "fence.proxy.async;\nbarrier.cluster.arrive;\nbarrier.cluster.wait;\n";

  /** Where a map comes from. */
  enum Maker {
    HOST,
    SHARED,
    GLOBAL
  }

  static final List<Job> ALL = build();

  private TensorJobs() {}

  private static List<Job> build() {
    var jobs = new ArrayList<Job>();
    for (Maker maker : Maker.values()) {
      for (String opcode : List.of(LOAD, STORE)) {
        swizzles(jobs, opcode, maker);
        ranks(jobs, opcode, maker);
      }
      for (Element element : Element.values()) {
        TensorMap map = matrix(element, 64, 0, element.isFloat());
        jobs.add(job(LOAD, element.name(), maker, map, 0, 48 / element.bytes(), 2));
      }
    }
    for (Element element : Element.values()) {
      jobs.add(
          job(
              STORE,
              element.name(),
              Maker.HOST,
              matrix(element, 64, 0, false),
              0,
              48 / element.bytes(),
              2));
    }
    reductions(jobs);
    variants(jobs);
    return jobs;
  }

  /** Rows as long as the swizzle and shorter, at the start of its pattern and within it. */
  private static void swizzles(List<Job> jobs, String opcode, Maker maker) {
    for (int swizzle : List.of(0, 32, 64, 128)) {
      for (int row :
          maker == Maker.HOST ? List.of(16, 48, 32, 64, 128) : List.of(Math.max(16, swizzle))) {
        for (int offset : swizzle == 0 || row <= swizzle ? List.of(0, 384) : List.<Integer>of()) {
          String name = "swizzle%d-row%d-at%d".formatted(swizzle, row, offset);
          int start = opcode.equals(LOAD) && offset > 0 ? -8 : 8;
          jobs.add(
              job(
                  opcode,
                  name,
                  maker,
                  matrix(Element.F16, row, swizzle, false),
                  offset,
                  start,
                  start / 2));
        }
      }
    }
  }

  private static void ranks(List<Job> jobs, String opcode, Maker maker) {
    List<Axis> axes =
        List.of(
            new Axis(13, 0, 12, 1),
            new Axis(5, 64, 3, 1),
            new Axis(4, 1024, 5, 2),
            new Axis(3, 320, 2, 1),
            new Axis(7, 4096, 7, 3));
    for (int rank = 1; rank <= axes.size(); rank++) {
      var map = new TensorMap(Element.U32, 32, axes.subList(0, rank), 0, false);
      jobs.add(job(opcode, "axes", maker, map, 0, Arrays.copyOf(new int[] {4, 3, 1, 1, 2}, rank)));
    }
    var stepped =
        new TensorMap(
            Element.U32, 0, List.of(new Axis(40, 0, 16, 2), new Axis(9, 160, 4, 1)), 0, false);
    jobs.add(job(opcode, "inner-step", maker, stepped, 0, 4, 1));
    jobs.add(job(opcode, "outside", maker, matrix(Element.U8, 32, 0, false), 0, 4096, 100));
  }

  private static void reductions(List<Job> jobs) {
    Map<String, String> types =
        Map.of(
            "add", "U32 S32 U64 F16 BF16 F32 F64 F32_FTZ TF32 TF32_FTZ",
            "min max", "U32 S32 U64 S64 F16 BF16",
            "inc dec", "U32",
            "and or xor", "U32 S32 U64");
    for (String operations : new TreeSet<>(types.keySet())) {
      for (String operation : operations.split(" ", -1)) {
        for (String element : types.get(operations).split(" ", -1)) {
          TensorMap map = matrix(Element.valueOf(element), 128, 128, false);
          jobs.add(job(REDUCE.formatted(operation), element, Maker.HOST, map, 0, 0, 1));
        }
      }
    }
  }

  /** The optional words, and the ranks that the other jobs leave out. */
  private static void variants(List<Job> jobs) {
    String prefetch = "cp.async.bulk.prefetch.tensor.RANK.L2.global";
    List<String> opcodes =
        List.of(
            LOAD.replace("shared::cluster", "shared::cta").replace("global", "global.tile")
                + ".L2::cache_hint",
            LOAD + ".multicast::cluster",
            STORE.replace("cta", "cta.tile") + ".L2::cache_hint",
            REDUCE.formatted("add.tile") + ".L2::cache_hint",
            prefetch + ".tile.L2::cache_hint");
    for (String opcode : opcodes) {
      var axes = new ArrayList<>(List.of(new Axis(6, 0, 8, 1)));
      for (int rank = 1; rank <= TensorMap.MOST_AXES; rank++) {
        jobs.add(
            job(
                opcode,
                "words",
                Maker.HOST,
                new TensorMap(Element.U32, 0, axes, 0, false),
                0,
                new int[rank]));
        axes.add(new Axis(2, 32L << rank, 2, 1));
      }
    }
  }

  /** 45 rows of 88 bytes and one element more, and a box of 48 rows. */
  static TensorMap matrix(Element element, int rowBytes, int swizzle, boolean nan) {
    int size = element.bytes();
    return new TensorMap(
        element,
        16,
        List.of(new Axis(88 / size + 1, 0, rowBytes / size, 1), new Axis(45, 112, 48, 1)),
        swizzle,
        nan);
  }

  static Job job(
      String template, String variant, Maker maker, TensorMap map, int offset, int... corner) {
    String opcode = template.replace("RANK", corner.length + "d");
    String name = opcode + "/" + variant + "-" + maker;
    boolean loads = opcode.contains("mbarrier");
    boolean multicast = opcode.contains("multicast");
    String tensor =
        Arrays.stream(corner)
            .mapToObj(Integer::toString)
            .collect(Collectors.joining(", ", "[%map, {", "}]"));
    String tile = "[tile+" + offset + "]";
    String code;
    if (loads) {
      code =
          load(
              opcode
                  + " "
                  + tile
                  + ", "
                  + tensor
                  + ", [barrier]"
                  + (multicast ? ", %ranks" : "")
                  + BulkJobs.hint(opcode),
              map);
    } else {
      String operands = opcode.contains("prefetch") ? tensor : tensor + ", " + tile;
      code = "@%q " + opcode + " " + operands + BulkJobs.hint(opcode) + BulkJobs.AWAIT;
    }
    byte[] operands = operands(map.element());
    String body = START + make(maker, map, loads ? "%in" : "%out", name) + code;
    Job job =
        Job.generated(
            name.replace('/', '-'),
            body,
            multicast ? 2 : 1,
            128,
            Arrays.copyOf(operands, BYTES),
            List.of(new Job.Answer(name, 1, 0, BYTES, 4)));
    var parameters =
        List.of(
            job.parameters().getFirst(),
            Job.Buffer.of(Arrays.copyOfRange(operands, BYTES, 2 * BYTES)));
    job =
        new Job(
                job.name(),
                job.ptx(),
                job.entry(),
                job.grid(),
                job.block(),
                0,
                parameters,
                job.answers())
            .specific()
            .taking(".param .u64 scratch", Job.Buffer.zeros(TensorMap.BYTES))
            .taking(".param .align 64 .b8 map[128]", new Job.Tensor(loads ? 0 : 1, map));
    return multicast ? job.inClusters("2") : job;
  }

  /** The first block copies. The wait gives up in the end, so that a wrong count shows as data. */
  private static String load(String instruction, TensorMap map) {
    long bytes = (long) map.element().bytes() * map.axes().getFirst().box();
    for (Axis axis : map.axes().subList(1, map.axes().size())) {
      bytes *= Math.ceilDiv(axis.box(), axis.step());
    }
    return """
        @%%q mbarrier.arrive.expect_tx.shared.b64 _, [barrier], %d;
        mov.b16 %%ranks, 3;
        setp.eq.u32 %%p, %%index, 0;
        @%%p %s
        mov.u32 %%r0, 0;
        AGAIN:
        add.u32 %%r0, %%r0, 1;
        mbarrier.test_wait.parity.shared.b64 %%p, [barrier], 0;
        setp.lt.and.u32 %%p, %%r0, 100000, !%%p;
        @%%p bra AGAIN;
        setp.lt.u32 %%p, %%r0, 100000;
        selp.u32 %%r0, 1, 0, %%p;
        @%%q st.global.b32 [%%out+16384], %%r0;
        mad.wide.u32 %%address, %%block, %d, %%out;
        mad.wide.u32 %%address, %%thread, 16, %%address;
        """
            .formatted(bytes, instruction, TILE)
        + copy("shared", "%tile", "global", "%address")
        + "barrier.cluster.arrive;\nbarrier.cluster.wait;\n";
  }

  /** Points {@code %map} at the map. */
  private static String make(Maker maker, TensorMap map, String buffer, String name) {
    if (maker == Maker.HOST) {
      return "mov.u64 %map, map;\nprefetch.param.tensormap [%map];\ncvta.param.u64 %map, %map;\nprefetch.tensormap [%map];\n";
    }
    String scope = SCOPES.get(Math.floorMod(name.hashCode(), SCOPES.size()));
    var code =
        new StringBuilder(
            "ld.param.u64 %map, [scratch];\nsetp.ge.u32 %p, %thread, 32;\n@%p bra MADE;\n");
    code.append(
        "mov.u32 %r0, draft;\nmad.lo.u32 %r0, %thread, 4, %r0;\nst.shared.b32 [%r0], 0;\nbar.warp.sync -1;\n");
    code.append("add.u64 %%address, %s, %d;\n".formatted(buffer, map.address()));
    String form =
        "@%%q tensormap.replace.tile.%s"
            + (maker == Maker.SHARED
                ? ".shared::cta.b1024.%s [draft], %s;\n"
                : ".global.b1024.%s [%%map], %s;\n");
    code.append(form.formatted("global_address", "b64", "%address"));
    code.append(form.formatted("rank", "b32", map.axes().size() - 1));
    for (int i = 0; i < map.axes().size(); i++) {
      Axis axis = map.axes().get(i);
      code.append(form.formatted("box_dim", "b32", i + ", " + axis.box()));
      code.append(form.formatted("global_dim", "b32", i + ", " + axis.size()));
      code.append(form.formatted("element_stride", "b32", i + ", " + axis.step()));
      code.append(
          i == 0 ? "" : form.formatted("global_stride", "b64", (i - 1) + ", " + axis.stride()));
    }
    List<String> types =
        List.of("U8 U16 U32 S32 U64 S64 F16 F32 F32_FTZ F64 BF16 TF32 TF32_FTZ".split(" "));
    code.append(form.formatted("elemtype", "b32", types.indexOf(map.element().name())));
    code.append(form.formatted("interleave_layout", "b32", 0));
    code.append(
        form.formatted("swizzle_mode", "b32", List.of(0, 32, 64, 128).indexOf(map.swizzleBytes())));
    code.append(form.formatted("fill_mode", "b32", map.fillsWithNan() ? 1 : 0));
    code.append(
        maker == Maker.SHARED
            ? "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.%s.sync.aligned [%%map], [draft], 128;\n"
                .formatted(scope)
            : "fence.proxy.tensormap::generic.release.gpu;\n");
    return code
        + "fence.proxy.tensormap::generic.acquire."
        + scope
        + " [%map], 128;\nMADE:\nbar.sync 0;\n";
  }

  /** Two buffers of edge and random values. */
  private static byte[] operands(Element element) {
    String type =
        element.isFloat() && element.bytes() == 4 ? "f32" : element.name().toLowerCase(Locale.ROOT);
    var random = new Random(type.hashCode());
    long[] values = new long[2 * BYTES / element.bytes()];
    Arrays.setAll(values, _ -> Operands.random(type, random));
    return Job.bytes(values, element.bytes());
  }

  private static String copy(String fromSpace, String from, String toSpace, String to) {
    return IntStream.range(0, TILE / 2048)
        .mapToObj(i -> Probe.copy(fromSpace, from + "+" + i * 2048, toSpace, to + "+" + i * 2048))
        .collect(Collectors.joining());
  }
}
