package assay.cuda.internal.driver;

import static assay.cuda.internal.driver.Status.check;

import assay.reference.device.DeviceBuffer;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdevice_attribute;
import jcuda.driver.CUevent;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/** A GPU's primary context, and everything that has been made in it. */
public final class Gpu implements AutoCloseable {
  public static final long DEFAULT_STREAM = 0;
  private static final String OPEN = "use a GPU";
  private static final int MAX_NAME_BYTES = 256;

  private final Libcuda libcuda;
  private final CUdevice device = new CUdevice();
  private final CUcontext context = new CUcontext();
  private final DeviceLimits limits;
  private final Set<Resource> resources = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;
  private boolean soughtCublas;
  private @Nullable Libcublas libcublas;

  private Gpu(Libcuda libcuda) {
    this.libcuda = libcuda;
    check(JCudaDriver.cuInit(0), OPEN);
    check(JCudaDriver.cuDeviceGet(device, 0), OPEN);
    byte[] name = new byte[MAX_NAME_BYTES];
    check(JCudaDriver.cuDeviceGetName(name, name.length, device), OPEN);
    limits =
        new DeviceLimits(
            cString(name),
            10 * attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
                + attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
            attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
            attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    check(JCudaDriver.cuDevicePrimaryCtxRetain(context, device), OPEN);
  }

  public static Gpu open() {
    Libcuda libcuda = Libcuda.load();
    JcudaLibrary.load();
    return new Gpu(libcuda);
  }

  public DeviceLimits limits() {
    return limits;
  }

  public DeviceBuffer allocate(String name, long bytes) {
    return create(() -> new GpuBuffer(this, name, bytes));
  }

  public PtxModule load(String name, String ptx) {
    return create(() -> new GpuModule(this, name, ptx));
  }

  /** With {@code overlap}, the kernel must itself wait for earlier ones before it needs them. */
  public void launch(Kernel kernel, Launch launch, long stream, boolean overlap) {
    if (!(kernel instanceof GpuKernel own) || own.gpu() != this) {
      throw new IllegalArgumentException(kernel.name() + " was loaded on another device");
    }
    own.launch(launch, stream, overlap);
  }

  public GpuStream newStream() {
    return create(() -> new GpuStream(this));
  }

  public boolean isCapturing(long stream) {
    try (var _ = enter()) {
      return libcuda.isCapturing(stream);
    }
  }

  public synchronized boolean hasCublas() {
    if (!soughtCublas) {
      try (var _ = enter()) {
        libcublas = Libcublas.find().orElse(null);
      }
      soughtCublas = true;
    }
    return libcublas != null;
  }

  /** Needs {@link #hasCublas}. */
  public synchronized Cublas cublas(long stream, long workspace, long workspaceBytes) {
    return create(
        () ->
            new Cublas(this, Objects.requireNonNull(libcublas), stream, workspace, workspaceBytes));
  }

  public void synchronize(long stream) {
    try (var _ = enter()) {
      check(libcuda.synchronize(stream), "wait for the GPU");
    }
  }

  /** The microseconds between two events in the stream, one on each side of the launches. */
  public double time(long stream, Runnable launches) {
    String action = "time the GPU";
    var events = new ArrayList<CUevent>();
    try {
      try (var _ = enter()) {
        for (int i = 0; i < 2; i++) {
          var event = new CUevent();
          check(JCudaDriver.cuEventCreate(event, 0), action);
          events.add(event);
        }
        check(libcuda.record(Libcuda.handle(events.getFirst()), stream), action);
      }
      launches.run();
      try (var _ = enter()) {
        check(libcuda.record(Libcuda.handle(events.getLast()), stream), action);
        check(JCudaDriver.cuEventSynchronize(events.getLast()), action);
        float[] millis = new float[1];
        check(JCudaDriver.cuEventElapsedTime(millis, events.getFirst(), events.getLast()), action);
        return 1000.0 * millis[0];
      }
    } finally {
      try (var _ = new CurrentContext(context)) {
        events.forEach(JCudaDriver::cuEventDestroy);
      }
    }
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      List.copyOf(resources).forEach(Resource::close);
      closed = true;
      JCudaDriver.cuDevicePrimaryCtxRelease(device);
    }
  }

  /** Contexts belong to threads, so every operation starts here, and ends by closing the result. */
  CurrentContext enter() {
    if (closed) {
      throw new IllegalStateException("the device is closed");
    }
    return new CurrentContext(context).checked(OPEN);
  }

  Libcuda libcuda() {
    return libcuda;
  }

  <T extends Resource> T create(Supplier<T> constructor) {
    try (var _ = enter()) {
      T resource = constructor.get();
      resources.add(resource);
      return resource;
    }
  }

  boolean owns(Resource resource) {
    return resources.contains(resource);
  }

  /** Results are ignored: after a kernel's fault every call fails, and that is reported already. */
  void release(Resource resource) {
    if (resources.remove(resource)) {
      try (var _ = new CurrentContext(context)) {
        resource.free();
      }
    }
  }

  static String cString(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8).split("\0", 2)[0].strip();
  }

  private int attribute(int id) {
    int[] value = new int[1];
    check(JCudaDriver.cuDeviceGetAttribute(value, id, device), OPEN);
    return value[0];
  }
}
