package assay.harness.kernel;

import assay.harness.Dice;
import assay.harness.Fault;
import assay.harness.Job;
import assay.harness.Outcome;
import assay.harness.Referee;
import assay.harness.launch.LaunchPolicy;
import assay.harness.spec.Operand;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.Types;
import assay.reference.device.Launch;
import assay.reference.format.Layout;
import assay.reference.format.Weights;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Runs a few blocks of a product that is too large to run whole, on buffers that are paid for only
 * where they are touched.
 *
 * <p>Nothing says which outputs a block computes, so a first pass finds out, on weights that are
 * all alike. The second pass gives those columns weights of their own, and judges them.
 */
final class SampledRun {

  private final KernelRunner runner;
  private final Job job;
  private final Referee referee;
  private final Map<String, Tensor> tensors;
  private final List<Stage> stages;
  private final boolean independent;
  private final boolean hosted;
  private final Background background;

  /** For each row of y, the outputs that the sampled blocks finish. */
  private final List<BitSet> finished = new ArrayList<>();

  private boolean lastUnfinished;

  SampledRun(KernelTarget target, KernelRunner runner, Job job, Referee referee) {
    this.referee = referee;

    this.runner = runner;
    this.job = job;
    tensors = job.tensors(0);
    stages = target.active(Memory.variables(target.file, job.computes(), job.sizes(), job.setup()));
    independent = target.isIndependent(stages);
    hosted = target.file.hasCalls();
    background = target.background(job.computes());
  }

  Outcome.Result run() {
    if (job.setup().runsEveryBlock()) {
      return runEveryBlock();
    }
    Tensor control = controlActivations();
    Outcome.Result first = pass(control, new int[0], y -> findFinished(y, control));
    if (!(first instanceof Outcome.Passed)) {
      return first;
    }
    int[] columns = chooseColumns();
    Outcome.Result second =
        columns.length == 0 ? first : pass(x(), columns, y -> judge(y, columns));
    boolean doubtful =
        lastUnfinished && (independent || stages.isEmpty() || job.setup().samplesTheEnd());
    return second instanceof Outcome.Passed
        ? new Outcome.Passed(doubtful, columns.length > 0)
        : second;
  }

  /** Then every output must be written, and no first pass is needed to tell which are. */
  private Outcome.Result runEveryBlock() {
    int n = job.sizes().n();
    var all = new BitSet();
    all.set(0, n);
    finished.addAll(Collections.nCopies(job.sizes().pairs() * job.sizes().m(), all));
    job.untouchedRows(0).stream().forEach(row -> finished.set(row, new BitSet()));
    int[] columns = chooseColumns();
    return pass(
        x(),
        columns,
        y -> {
          for (int row = 0; row < finished.size(); row++) {
            int column = y.unwritten(row).nextSetBit(0);
            if (column >= 0 && !finished.get(row).isEmpty()) {
              String message = "column %s of row %s of y is never written".formatted(column, row);
              return new Outcome.Failed(Fault.of(Fault.UNWRITTEN_OUTPUT, message, 0));
            }
          }
          return judge(y, columns);
        });
  }

  private Tensor tensor(String name) {
    return Objects.requireNonNull(tensors.get(name), name);
  }

  private Tensor x() {
    return job.calls().getFirst().x();
  }

  private Outcome.Result pass(Tensor x, int[] columns, Function<Region, Outcome.Result> check) {
    return runner.afresh(job, memory -> pass(memory, x, columns, check));
  }

  private Outcome.Result pass(
      Memory memory, Tensor x, int[] columns, Function<Region, Outcome.Result> check) {
    if (!memory.region("x").fitsHost()) {
      return Outcome.Cause.TOO_LARGE.result();
    }
    job.tensors(job.calls().getFirst().withX(x))
        .forEach(
            (name, tensor) -> {
              Region region = memory.region(name);
              if (region.operand.columns() == Part.Columns.NOWHERE) {
                region.upload(
                    columns.length == 0 && background.fills(name) ? uniform(name) : tensor);
              } else {
                region.fill(background.byteOf(name));
                scatter(region, tensor, columns);
              }
            });
    memory.prepare(true);
    return runner
        .launchAll(memory, true, policy(memory))
        .or(() -> touched(memory.region("y")))
        .orElseGet(() -> check.apply(memory.region("y")));
  }

  private Optional<Outcome.Result> touched(Region y) {
    return job.untouchedRows(0).stream()
        .filter(row -> !y.isAsPrepared(row))
        .<Outcome.Result>mapToObj(
            row -> new Outcome.Failed(Fault.ofTouched(row, job.sizes().m(), 0)))
        .findFirst();
  }

  private LaunchPolicy policy(Memory memory) {
    Function<Launch, List<Long>> chooser =
        hosted
            ? new UnknownGrids(job, memory.ofColumns())::sample
            : new Blocks(stages, memory.variables(), independent).inTurn(job.setup());
    return new SampledLaunches(
        runner.rules(job), chooser, independent || job.setup().runsEveryBlock());
  }

  /** The background bytes make larger scales in fp16 than in the other types. */
  private float controlValue() {
    Types types = job.computes().types();
    return types.x() == FloatType.F16
            || types.y() == FloatType.F16
            || types.scales() == FloatType.F16
        ? 0x1p-4f
        : 1;
  }

  private Tensor controlActivations() {
    Tensor x = x();
    Tensor control = Tensor.zeros(x.dtype(), x.shape());
    float value = controlValue();
    float[] row = new float[(int) x.shape().size(-1)];
    for (long start = 0; start < x.count(); start += row.length) {
      x.readFloats(start, row, 0, row.length);
      for (int i = 0; i < row.length; i++) {
        row[i] = Float.floatToRawIntBits(row[i]) == 0 ? 0 : value;
      }
      control.writeFloats(start, row, 0, row.length);
    }
    return control;
  }

  /** Puts the job's columns in the places of {@code columns}. */
  private void scatter(Region region, Tensor tensor, int[] columns) {
    Operand operand = region.operand;
    int width = job.product().n();
    boolean rowEach = operand.columns() == Part.Columns.ROW_EACH;
    Optional<Part> narrow = part(operand.name(), width).filter(_ -> !rowEach);
    if (narrow.isPresent()) {
      Part wide = part(operand.name(), job.sizes().n()).orElseThrow();
      // A column of [K, N] has an element on every page, and x then has few terms.
      boolean whole = job.computes().format().layout() == Layout.NK;
      var fields = new FieldScatter(narrow.get(), wide, region, k -> whole || isUsed(k));
      for (long matrix = 0; matrix < job.sizes().matrices(); matrix++) {
        fields.copy(tensor, matrix, columns);
      }
      return;
    }
    long bytes = (rowEach ? operand.length() : 1) * operand.elementBytes();
    for (long i = 0; i < (rowEach ? job.sizes().matrices() : operand.rows()); i++) {
      for (int j = 0; j < columns.length; j++) {
        long offset =
            rowEach
                ? region.offset(i * job.sizes().n() + columns[j], 0)
                : region.offset(i, columns[j]);
        region.buffer.write(offset, tensor.data().asSlice((i * width + j) * bytes, bytes));
      }
    }
  }

  private Optional<Part> part(String name, int n) {
    return job.computes().parts(n, job.sizes().k()).stream()
        .filter(part -> part.name().equals(name))
        .findFirst();
  }

  private boolean isUsed(int k) {
    Tensor x = x();
    for (long i = k; i < x.count(); i += job.sizes().k()) {
      if (x.getBits(i) != 0) {
        return true;
      }
    }
    return false;
  }

  /**
   * Where blocks share outputs, one is finished only if the control shows that it has every term.
   */
  private Outcome.Result findFinished(Region y, Tensor control) {
    int n = job.sizes().n();
    Input input = job.calls().getFirst().withX(control);
    Referee.Bounds expected = independent ? null : referee.boundsOf(uniformProduct(), input);
    Tensor row = Tensor.zeros(y.operand.dtype(), Shape.of(independent ? 0 : n));
    BitSet untouched = job.untouchedRows(0);
    for (int r = 0; r < y.operand.rows(); r++) {
      if (untouched.get(r)) {
        finished.add(new BitSet());
        continue;
      }
      BitSet written = y.unwritten(r);
      lastUnfinished = written.get(n - 1);
      written.flip(0, n);
      if (expected != null && !written.isEmpty()) {
        int index = r * job.product().n();
        boolean telling = showsEveryTerm(expected, input, r);
        y.buffer.read(y.offset(r, 0), row.data());
        for (int i = written.nextSetBit(0); i >= 0; i = written.nextSetBit(i + 1)) {
          written.set(
              i, telling && row.getBits(i) != 0 && expected.share(index, row.getFloat(i)) <= 1);
        }
        lastUnfinished |= telling && !written.get(n - 1);
      }
      finished.add(written);
    }
    return Outcome.Passed.WHOLE;
  }

  private boolean showsEveryTerm(Referee.Bounds expected, Input control, int row) {
    int m = job.sizes().m();
    int k = job.sizes().k();
    long start = ((long) control.lhs(row / m) * m + row % m) * k;
    long terms =
        LongStream.range(start, start + k).filter(i -> control.x().getBits(i) != 0).count();
    double term = background.leastWeight() * controlValue();
    double least = job.computes().bias() ? Math.min(term, uniform("bias").getFloat(0)) : term;
    return terms > 0 && 3 * expected.bound(row * job.product().n()) < least;
  }

  private Tensor uniform(String name) {
    if (!background.fills(name)) {
      return tensor(name);
    }
    Tensor filled = Tensor.zeros(tensor(name).dtype(), tensor(name).shape());
    filled.data().fill(background.byteOf(name));
    return filled;
  }

  private Product uniformProduct() {
    Weights drawn = job.product().weights();
    Parts parts = Parts.NONE;
    for (String name : drawn.parts().byName().keySet()) {
      parts = parts.with(name, uniform(name));
    }
    Product product =
        job.product()
            .withWeights(drawn.format().weights(drawn.batch(), drawn.n(), drawn.k(), parts));
    return job.computes().bias() ? product.withBias(uniform("bias")) : product;
  }

  /** Offsets are largest at one end, so two finished columns from each, and others at random. */
  private int[] chooseColumns() {
    var any = new BitSet();
    finished.forEach(any::or);
    int[] all = any.stream().toArray();
    int count = job.product().n();
    Dice dice = Dice.of(job.setup().seed(), -1);
    return all.length <= count
        ? all
        : IntStream.range(0, count)
            .map(i -> all[i < 2 ? all.length - 1 - i : i < 4 ? i - 2 : dice.below(all.length)])
            .distinct()
            .sorted()
            .toArray();
  }

  private Outcome.Result judge(Region output, int[] columns) {
    Tensor y = Tensor.zeros(output.operand.dtype(), job.calls().getFirst().outputShape());
    int size = output.operand.elementBytes();
    var judged = new BitSet();
    for (int row = 0; row < finished.size(); row++) {
      BitSet unwritten = finished.get(row).isEmpty() ? new BitSet() : output.unwritten(row);
      for (int j = 0; j < columns.length; j++) {
        int index = row * job.product().n() + j;
        if (finished.get(row).get(columns[j]) && !unwritten.get(columns[j])) {
          output.buffer.read(
              output.offset(row, columns[j]), y.data().asSlice((long) index * size, size));
          judged.set(index);
        }
      }
    }
    return Outcome.of(referee.judgeSome(y, judged, j -> j < columns.length ? columns[j] : j));
  }
}
