package assay.cuda.internal.run;

import assay.cuda.internal.driver.Cublas;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import java.util.HashMap;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.function.IntConsumer;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Where work goes, in order, with the scratch memory that this order makes safe to reuse. */
public sealed class Queue permits EstimatingQueue, StreamQueue {
  private final Device device;
  private final Map<String, DeviceBuffer> scratch = new HashMap<>();

  /** The queue of a device that has no streams. */
  public Queue(Device device) {
    this.device = device;
  }

  /** Starts a kernel once the earlier ones have ended. */
  public void launch(Kernel kernel, Launch launch) {
    device.launch(kernel, launch);
  }

  /** Starts a kernel that calls {@code awaitEarlierKernels}, and so may begin sooner. */
  public void launchEarly(Kernel kernel, Launch launch) {
    launch(kernel, launch);
  }

  public void cublas(Cublas.Gemm gemm) {
    throw new IllegalStateException("only a GPU has cuBLAS");
  }

  /** Whether work is being recorded into a graph instead of run. */
  public boolean isCapturing() {
    return false;
  }

  /** The microseconds for one of {@code calls} numbered calls: the median of {@code replays}. */
  public double time(int calls, int replays, IntConsumer call) {
    Runnable all = () -> IntStream.range(0, calls).forEach(call);
    return median(replays, () -> device.time(all)) / calls;
  }

  /** An outgrown buffer lives as long as the device, since a graph may still hold its address. */
  final long scratch(String name, long bytes) {
    DeviceBuffer buffer = scratch.get(name);
    if (buffer == null || buffer.bytes() < bytes) {
      buffer = device.allocate(name, Math.max(bytes, buffer == null ? 0 : 2 * buffer.bytes()));
      scratch.put(name, buffer);
    }
    return buffer.address();
  }

  static double median(int count, DoubleSupplier timing) {
    return DoubleStream.generate(timing).limit(count).sorted().toArray()[count / 2];
  }
}
