package assay.runtime.internal.api;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Touched;
import assay.runtime.internal.core.Machine;
import assay.runtime.internal.link.Channel;
import assay.runtime.internal.link.Guest;
import assay.runtime.internal.link.Request;
import assay.runtime.internal.memory.Allocation;
import assay.runtime.internal.order.Cause;
import assay.runtime.internal.order.Work;
import assay.runtime.internal.stream.Operation;
import assay.runtime.internal.stream.Queue;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** The processes on one machine. Each is served by a thread of its own. */
public final class Processes {
  private static final int NOT_CHECKED = 3;

  private final Machine machine;
  private final Table table = Table.complete();
  private final NavigableMap<Long, Allocation> shared = new TreeMap<>();
  private final Set<Context> contexts = new LinkedHashSet<>();
  private final AtomicInteger served = new AtomicInteger();

  public Processes(Machine machine) {
    this.machine = machine;
  }

  public DeviceBuffer share(DeviceBuffer buffer) {
    shared.put(buffer.address(), new Allocation(Allocation.Kind.FOREIGN, buffer, null));
    return buffer;
  }

  public void unshare(DeviceBuffer buffer) {
    shared.remove(buffer.address());
  }

  public void assumeWritten(String name, long stream, List<DeviceBuffer> buffers) {
    record Owners(String name, String place, Object identity) implements Cause {}
    List<Touched> spans =
        buffers.stream()
            .filter(buffer -> buffer.bytes() > 0)
            .map(
                buffer ->
                    new Touched(Touched.Way.WEAK_WRITE, buffer.address(), buffer.bytes(), null))
            .toList();
    for (Context context : contexts) {
      Consumer<Work> action =
          work -> {
            machine.device.assumeLaunchAhead(buffers);
            machine.lastLaunch = work;
            context.heap.use(work, spans);
          };
      context
          .handles
          .find(stream, Queue.class)
          .ifPresent(
              queue ->
                  context.deferred.add(
                      () ->
                          context.streams.submit(
                              queue,
                              new Operation(
                                  Operation.Type.KERNEL,
                                  new Owners(name, "the caller", name),
                                  action))));
    }
  }

  public void settle() {
    contexts.forEach(Context::settle);
    machine.reports.forget();
  }

  /** Whether any is still served, or has yet to be settled. It needs no lock. */
  public boolean areServed() {
    return served.get() > 0;
  }

  public void serve(Channel channel) {
    served.incrementAndGet();
    try {
      answer(channel);
    } finally {
      served.decrementAndGet();
    }
  }

  private void answer(Channel channel) {
    var guest = new Guest(channel);
    Context context;
    synchronized (machine) {
      context = new Context(machine, guest, table, shared);
      contexts.add(context);
    }
    guest.nestedCallsGoTo(nested -> handleNested(context, channel, nested));
    try {
      while (true) {
        Request request = channel.next();
        long result = handle(context, request);
        if (!request.posted()) {
          channel.reply(result);
        }
      }
    } finally {
      synchronized (machine) {
        contexts.remove(context);
        context.close();
      }
    }
  }

  private long handle(Context context, Request request) {
    synchronized (machine) {
      var call = new Call(context, request);
      try {
        while (!request.posted() && !context.deferred.isEmpty()) {
          context.deferred.remove().run();
        }
        long result = table.dispatch(call);
        if (!request.posted()) {
          context.heap.guards.settle();
          if (call.isProgramsOwn()) {
            context.heap.pageable.watch();
          }
        }
        return result;
      } catch (Channel.Closed e) {
        throw e;
      } catch (CannotCheckException | BadInputException e) {
        return stop(context, new CannotCheckException(call.name + ": " + e.getMessage(), e));
      } catch (OutOfMemoryError e) {
        String message = call.name + ": out of Java heap; ASSAY_OPTS=-Xmx8g sets its size";
        return stop(context, new CannotCheckException(message, e));
      } catch (RuntimeException | Error e) {
        return stop(context, new IllegalStateException(call.name + ": " + e, e));
      }
    }
  }

  private long stop(Context context, RuntimeException why) {
    // An interruption only ends a kernel whose program has gone.
    if (!Thread.currentThread().isInterrupted()) {
      machine.reports.supervisor().stopped(why);
    }
    context.guest.call("fflush", context.guest.longs(context.guest.find("stdout"), 1)[0]);
    return context.guest.call("_exit", NOT_CHECKED);
  }

  /** A host function may touch watched memory, but CUDA forbids it any call. */
  private void handleNested(Context context, Channel channel, Request nested) {
    long result =
        nested.name().matches("cu.*|__cudaLaunch.*")
            ? table.forbid(new Call(context, nested))
            : handle(context, nested);
    if (!nested.posted()) {
      channel.reply(result);
    }
  }
}
