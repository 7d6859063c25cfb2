package assay.cuda.internal.run;

import assay.cuda.internal.driver.Cublas;
import assay.cuda.internal.driver.Gpu;
import assay.cuda.internal.driver.GpuGraph;
import assay.cuda.internal.driver.GpuStream;
import assay.cuda.internal.plan.Machine;
import assay.reference.device.Device;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import java.util.Objects;
import java.util.function.DoubleSupplier;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A stream of a GPU. */
public final class StreamQueue extends Queue {
  private static final long CUBLAS_WORKSPACE_BYTES = 32 << 20;

  private final Gpu gpu;
  private final long stream;
  private final boolean overlap;
  private final @Nullable GpuStream own;
  private @Nullable Cublas cublas;

  /** Only a stream of our {@code own} can be timed, since that means capturing it. */
  public StreamQueue(
      Device device, Gpu gpu, long stream, @Nullable GpuStream own, boolean overlap) {
    super(device);
    this.gpu = gpu;
    this.stream = stream;
    this.own = own;
    this.overlap = overlap && Machine.canOverlap(gpu.limits());
  }

  @Override
  public void launch(Kernel kernel, Launch launch) {
    gpu.launch(kernel, launch, stream, false);
  }

  @Override
  public void launchEarly(Kernel kernel, Launch launch) {
    gpu.launch(kernel, launch, stream, overlap);
  }

  @Override
  public void cublas(Cublas.Gemm gemm) {
    if (cublas == null) {
      long workspace = scratch("cuBLAS workspace", CUBLAS_WORKSPACE_BYTES);
      cublas = gpu.cublas(stream, workspace, CUBLAS_WORKSPACE_BYTES);
    }
    cublas.multiply(gemm);
  }

  @Override
  public boolean isCapturing() {
    return gpu.isCapturing(stream);
  }

  /** Replays a graph, since the host takes longer to launch a small kernel than that runs. */
  @Override
  public double time(int calls, int replays, IntConsumer call) {
    call.accept(0);
    try (GpuGraph graph =
        Objects.requireNonNull(own).capture(() -> IntStream.range(0, calls).forEach(call))) {
      DoubleSupplier replay =
          () -> {
            // An untimed replay keeps the GPU busy while the host starts the timed one.
            graph.launch();
            return gpu.time(stream, graph::launch);
          };
      return median(replays, replay) / calls;
    }
  }
}
