package assay.runtime;

import assay.reference.device.CheckingDevice;
import assay.reference.device.DeviceBuffer;
import assay.runtime.internal.api.Processes;
import assay.runtime.internal.core.Machine;
import assay.runtime.internal.link.Server;
import assay.runtime.report.Supervisor;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Gives child processes a checking device as their GPU, through stand-ins for CUDA's libraries.
 *
 * <p>The device is used from other threads while a child is in a CUDA call. Use it, and the buffers
 * of {@link #allocate}, only within {@link #locked} or while no child can make one.
 */
public final class CudaRuntime implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final Machine machine;
  private final Processes processes;
  private final Server server;

  /**
   * Starts to listen. The device stays the caller's to close.
   *
   * @throws assay.reference.CannotCheckException if the stand-ins cannot be built, or the channel
   *     cannot be made
   */
  public CudaRuntime(CheckingDevice device, Supervisor supervisor) {
    machine = new Machine(device, supervisor);
    processes = new Processes(machine);
    server = new Server(processes::serve);
  }

  /** Whether this process itself runs under a runtime, so that its "GPU" is a simulator. */
  public static boolean hostsThisProcess() {
    return System.getenv(Server.CHANNEL_VARIABLE) != null;
  }

  /** Adds to an environment what makes a process, and those that it starts, use this runtime. */
  public void addTo(Map<String, String> environment) {
    server.addTo(environment);
  }

  /**
   * Does {@link #addTo}, and puts a warden in front of the command. That passes on its exit code,
   * or 128 plus its signal. It kills the command and all its descendants when the command ends,
   * when it gets SIGTERM, and when this runtime closes or dies.
   */
  public ProcessBuilder prepare(ProcessBuilder builder) {
    addTo(builder.environment());
    return builder.command(
        Stream.concat(Stream.of(server.warden().toString()), builder.command().stream()).toList());
  }

  /** Allocates exactly {@code bytes}, which every child can use at the buffer's address. */
  public DeviceBuffer allocate(String name, long bytes) {
    return locked(() -> processes.share(machine.device.allocate(name, bytes)));
  }

  /** The same for a buffer that is no output, and so may hold undefined bits. */
  public DeviceBuffer allocateScratch(String name, long bytes) {
    return locked(() -> processes.share(machine.device.allocateScratch(name, bytes)));
  }

  /** Closes a buffer of {@link #allocate}. */
  public void free(DeviceBuffer buffer) {
    synchronized (machine) {
      processes.unshare(buffer);
      buffer.close();
    }
  }

  /**
   * Has a kernel of the owner's write all of some buffers, in a stream of each child. It changes
   * nothing, but the child's own work on them must be ordered with it.
   *
   * @param name what findings call that kernel
   */
  public void assumeWritten(String name, long stream, List<DeviceBuffer> buffers) {
    synchronized (machine) {
      processes.assumeWritten(name, stream, buffers);
    }
  }

  /** Runs an action while no child is in a call. */
  public <T> T locked(Supplier<T> action) {
    synchronized (machine) {
      return action.get();
    }
  }

  /**
   * Ends one piece of the children's work, such as a call under test. All that they issued comes
   * before what follows, refused calls whose errors they have not asked for are reported, the error
   * of a failed kernel is lifted, and findings that were told may be told again.
   */
  public void settle() {
    synchronized (machine) {
      processes.settle();
    }
  }

  /** Once the children have exited, waits until all that they did has been reported. */
  public void awaitEnded() throws InterruptedException {
    // A thread that is slow to end may still have a finding to tell.
    do {
      server.awaitEnded(PATIENCE);
    } while (processes.areServed());
  }

  /** Children that are still there end at their next call, or at once under a warden. */
  @Override
  public void close() {
    server.close();
  }
}
