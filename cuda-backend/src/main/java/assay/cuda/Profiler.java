package assay.cuda;

import static assay.reference.device.Argument.int64;

import assay.cuda.internal.driver.Cublas;
import assay.cuda.internal.run.Buffers;
import assay.cuda.internal.run.EstimatingQueue;
import assay.cuda.internal.run.HostCall;
import assay.cuda.internal.run.Operands;
import assay.cuda.internal.run.Queue;
import assay.cuda.internal.run.StagedProduct;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.Product;
import assay.reference.device.Argument;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Estimate;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Times calls as a decoder meets them: one after another, with weights that are not in L2. Each
 * figure is in microseconds for a call, the median of 9 replays of a graph whose calls rotate
 * through copies of the weights; calls of over 100 microseconds get 5 shorter replays. It checks no
 * results, and one thread uses it at a time.
 */
public final class Profiler implements AutoCloseable {
  private static final long ROTATION_BYTES = 210_000_000;
  private static final int MAX_COPIES = 400;
  private static final int MIN_CALLS = 100;
  private static final int REPLAYS = 9;
  private static final int FEW_REPLAYS = 5;
  private static final int SLOW_MICROSECONDS = 100;
  private static final int MIN_SLOW_CALLS = 8;
  private static final int ALIGNMENT = 256;
  private static final int READ_THREADS = 256;
  private static final int READ_VECTOR = 16;
  private static final List<Integer> READ_BLOCKS_PER_SM = List.of(1, 2, 4, 8, 16);
  private static final int NOISE_BYTES = 4 << 20;

  private final CudaBackend backend;
  private final Device device;
  private final Map<DenseCall, Double> cublasTimes = new HashMap<>();
  private @Nullable DeviceBuffer noise;

  /** All that cuBLAS's time depends on, so that formats of one shape share a timing. */
  private record DenseCall(FloatType type, Layout layout, int m, int k, int n) {}

  /** The backend stays the caller's to close. */
  public Profiler(CudaBackend backend) {
    this.backend = backend;
    device = backend.device();
  }

  /** Whether the device is a simulator, so that every figure is an estimate. */
  public boolean estimates() {
    return device instanceof CheckingDevice;
  }

  /** The plan that each input gets. A simulator computes nothing for this. */
  public List<Plan> plans(Product product, List<Input> inputs) {
    try (CudaProduct prepared = prepare(product)) {
      return inputs.stream().map(input -> prepared.plan(input.workload())).toList();
    }
  }

  /**
   * What each input would take on the GPU that a simulator models, from a sample of the blocks.
   *
   * @throws IllegalStateException unless this {@link #estimates}
   */
  public List<Estimate> estimate(Product product, List<Input> inputs) {
    if (!(backend.timingQueue() instanceof EstimatingQueue queue)) {
      throw new IllegalStateException("only a simulator estimates");
    }
    inputs.forEach(product::check);
    var estimates = new ArrayList<Estimate>();
    try (CudaProduct prepared = prepare(product)) {
      for (Input input : inputs) {
        prepared.plan(input.workload());
        try (var buffers = new Buffers(device)) {
          Operands call = HostCall.upload(buffers, product, input).operands();
          estimates.add(queue.estimate(() -> prepared.enqueue(call, queue)));
        }
      }
    }
    return estimates;
  }

  /** The backend's time for each input. Off a GPU, it is the device's own figure for one call. */
  public List<Double> time(Product product, List<Input> inputs) {
    if (estimates()) {
      return estimate(product, inputs).stream().map(Estimate::microseconds).toList();
    }
    inputs.forEach(product::check);
    long least = inputs.stream().mapToLong(input -> bytesRead(product, input)).min().orElse(1);
    int count = copies(least);
    var copies = new ArrayList<CudaProduct>();
    try (StagedProduct staged = backend.stage(product)) {
      while (copies.size() < count) {
        copies.add(backend.upload(staged));
      }
      return inputs.stream().map(input -> timeCopies(copies, input)).toList();
    } finally {
      copies.forEach(CudaProduct::close);
    }
  }

  /**
   * The time of all the products, each with its input, one after another in one graph. Each gets
   * its own copy of its weights on the device. This is not for a simulator, which {@link
   * #estimates}.
   */
  public double timeInTurn(List<Product> products, List<Input> inputs) {
    int size = products.size();
    IntStream.range(0, size).forEach(i -> products.get(i).check(inputs.get(i)));
    int copies = copies(bytesRead(products, inputs));
    var prepared = new HashMap<Integer, CudaProduct>();
    Queue queue = backend.timingQueue();
    try (var buffers = new Buffers(device)) {
      var places = new IdentityHashMap<Product, List<Integer>>();
      for (int i = 0; i < copies * size; i++) {
        places.computeIfAbsent(products.get(i % size), _ -> new ArrayList<>()).add(i);
      }
      for (Product product : products) {
        List<Integer> own = places.remove(product);
        if (own != null) {
          try (StagedProduct staged = backend.stage(product)) {
            own.forEach(i -> prepared.put(i, backend.upload(staged)));
          }
        }
      }
      prepared.forEach((i, product) -> product.plan(inputs.get(i % size).workload()));
      List<Operands> calls =
          IntStream.range(0, size)
              .mapToObj(i -> HostCall.upload(buffers, products.get(i), inputs.get(i)).operands())
              .toList();
      IntConsumer step =
          copy ->
              IntStream.range(0, size)
                  .forEach(
                      i ->
                          Objects.requireNonNull(prepared.get(copy * size + i))
                              .enqueue(calls.get(i), queue));
      return rotate(copies, step);
    } finally {
      prepared.values().forEach(CudaProduct::close);
    }
  }

  /**
   * The time of one of {@code launches}, which run in turn. With {@code overlap} the kernel must
   * wait for earlier ones by itself, with {@code griddepcontrol.wait}.
   */
  public double time(Kernel kernel, List<Launch> launches, boolean overlap) {
    if (device instanceof CheckingDevice simulator) {
      return simulator
          .estimate(() -> device.launch(kernel, launches.getFirst()), overlap)
          .microseconds();
    }
    Queue queue = backend.timingQueue();
    BiConsumer<Kernel, Launch> start = overlap ? queue::launchEarly : queue::launch;
    return rotate(launches.size(), FEW_REPLAYS, i -> start.accept(kernel, launches.get(i)));
  }

  /**
   * The time of a kernel that only reads as many bytes as the call's stored weights have, launched
   * in the ordinary way, at the best of five grid sizes. Empty off a GPU or a simulator.
   */
  public OptionalDouble readFloor(Product product, Input input) {
    return isGpu() || estimates() ? read(bytesRead(product, input)) : OptionalDouble.empty();
  }

  /** The same for a single kernel that reads the weights of all the calls. Empty off a GPU. */
  public OptionalDouble oneRead(List<Product> products, List<Input> inputs) {
    return isGpu() ? read(bytesRead(products, inputs)) : OptionalDouble.empty();
  }

  private OptionalDouble read(long bytes) {
    long pitch = aligned(bytes);
    int copies = copies(bytes);
    long first = noise((copies * pitch) + ALIGNMENT);
    Kernel kernel = backend.modules().kernel("read", "read_only");
    Queue queue = backend.timingQueue();
    Argument vectors = int64(Math.ceilDiv(bytes, READ_VECTOR));
    Argument sink = int64(first + copies * pitch);
    long useful = Math.ceilDiv(bytes, READ_VECTOR * READ_THREADS);
    return READ_BLOCKS_PER_SM.stream()
        .map(blocks -> Dim3.of(Math.min(useful, (long) blocks * device.limits().multiprocessors())))
        .distinct()
        .mapToDouble(
            grid ->
                rotate(
                    copies,
                    copy -> {
                      List<Argument> arguments =
                          List.of(int64(first + copy * pitch), vectors, sink);
                      queue.launch(kernel, new Launch(grid, Dim3.of(READ_THREADS), 0, arguments));
                    }))
        .min();
  }

  /**
   * The time of cuBLAS with dense weights of the activation type and the same shape. Empty without
   * cuBLAS, and for a batch.
   */
  public OptionalDouble cublas(Product product, Input input) {
    if (input.pairs() > 1 || !backend.hasCublas()) {
      return OptionalDouble.empty();
    }
    Format format = product.weights().format();
    Layout layout = format.isQuantized() ? Layout.NK : format.layout();
    var dense = new DenseCall(product.type(), layout, input.rows(), product.k(), product.n());
    return OptionalDouble.of(
        cublasTimes.computeIfAbsent(dense, _ -> timeCublas(product, input, layout)));
  }

  private double timeCublas(Product product, Input input, Layout layout) {
    FloatType type = product.type();
    long pitch = aligned(type.dtype().bytes((long) product.n() * product.k()));
    int copies = copies(pitch);
    long first = noise(copies * pitch);
    Queue queue = backend.timingQueue();
    try (var buffers = new Buffers(device)) {
      Operands call = HostCall.upload(buffers, product, input).operands();
      int m = input.rows();
      int k = product.k();
      int n = product.n();
      IntFunction<Cublas.Gemm> gemm =
          i -> new Cublas.Gemm(m, k, n, type, call.x(), first + i * pitch, layout, call.y(), type);
      return rotate(copies, copy -> queue.cublas(gemm.apply(copy)));
    }
  }

  @Override
  public void close() {
    if (noise != null) {
      noise.close();
      noise = null;
    }
  }

  /**
   * On a simulator, a transposition is only sampled too, so the product is good for nothing but
   * time.
   */
  private CudaProduct prepare(Product product) {
    if (!(device instanceof CheckingDevice simulator)) {
      return backend.prepare(product);
    }
    var prepared = new ArrayList<CudaProduct>();
    simulator.estimate(() -> prepared.add(backend.prepare(product)), false);
    return prepared.getFirst();
  }

  private double timeCopies(List<CudaProduct> copies, Input input) {
    // Any tuning happens here, and not while its own queue is being timed.
    copies.forEach(copy -> copy.plan(input.workload()));
    Queue queue = backend.timingQueue();
    try (var buffers = new Buffers(device)) {
      Operands call = HostCall.upload(buffers, copies.getFirst().product(), input).operands();
      return rotate(copies.size(), copy -> copies.get(copy).enqueue(call, queue));
    }
  }

  private double rotate(int copies, IntConsumer call) {
    return rotate(copies, REPLAYS, call);
  }

  private double rotate(int copies, int replays, IntConsumer call) {
    Queue queue = backend.timingQueue();
    if (!isGpu()) {
      return queue.time(1, 1, call);
    }
    boolean slow = queue.time(1, 1, call) > SLOW_MICROSECONDS;
    int calls = Math.ceilDiv(slow ? MIN_SLOW_CALLS : MIN_CALLS, copies) * copies;
    return queue.time(calls, slow ? FEW_REPLAYS : replays, i -> call.accept(i % copies));
  }

  /** Random numbers that are moderate in every float type, since zeros can run faster. */
  private long noise(long bytes) {
    if (noise != null && noise.bytes() >= bytes) {
      return noise.address();
    }
    close();
    int[] words = new Random(1).ints(NOISE_BYTES / Integer.BYTES).toArray();
    Arrays.setAll(words, i -> (words[i] & 0x83ff83ff) | 0x38003800);
    DeviceBuffer buffer = device.allocate("noise", Math.ceilDiv(bytes, NOISE_BYTES) * NOISE_BYTES);
    noise = buffer;
    for (long offset = 0; offset < bytes; offset += NOISE_BYTES) {
      buffer.write(offset, MemorySegment.ofArray(words));
    }
    return buffer.address();
  }

  private boolean isGpu() {
    return device instanceof CudaDevice;
  }

  private int copies(long bytes) {
    return isGpu() ? Math.clamp(Math.ceilDiv(ROTATION_BYTES, bytes), 1, MAX_COPIES) : 1;
  }

  private static long aligned(long bytes) {
    return Math.ceilDiv(bytes, ALIGNMENT) * ALIGNMENT;
  }

  private static long bytesRead(List<Product> products, List<Input> inputs) {
    return IntStream.range(0, products.size())
        .mapToLong(i -> bytesRead(products.get(i), inputs.get(i)))
        .sum();
  }

  /** The stored bytes of the matrices that the call uses. */
  static long bytesRead(Product product, Input input) {
    long stored =
        product.weights().parts().byName().values().stream()
            .mapToLong(part -> part.data().byteSize())
            .sum();
    long used = IntStream.range(0, input.pairs()).map(input::rhs).distinct().count();
    return Math.ceilDiv(stored, product.weights().batch().count()) * used;
  }
}
