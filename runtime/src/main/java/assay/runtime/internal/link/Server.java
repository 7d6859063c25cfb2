package assay.runtime.internal.link;

import assay.reference.CannotCheckException;
import assay.reference.support.Cleanup;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Listens in a folder that only this user can enter, and gives each process a thread. */
public final class Server implements AutoCloseable {
  public static final String CHANNEL_VARIABLE = "ASSAY_CHANNEL";

  /** LD_PRELOAD is split at spaces and colons, and a socket's path has at most 107 bytes. */
  private static final Pattern USABLE_FOLDER = Pattern.compile("/[!-~&&[^:$;]]{0,64}");

  private final Path folder;
  private final ServerSocketChannel listener;
  private final Map<SocketChannel, Thread> served = new HashMap<>();
  private final Cleanup cleanup = new Cleanup(this::shutDown);

  public Server(Consumer<Channel> service) {
    String temporary = System.getProperty("java.io.tmpdir");
    Path parent = Path.of(USABLE_FOLDER.matcher(temporary).matches() ? temporary : "/tmp");
    try {
      listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
      folder = Files.createTempDirectory(parent, "assay-");
    } catch (IOException e) {
      throw unusable(parent, e);
    }
    try {
      cleanup.acquire(() -> folder);
      link(StandIns.find(folder));
      listener.bind(UnixDomainSocketAddress.of(folder.resolve("channel")));
    } catch (IOException e) {
      cleanup.close();
      throw unusable(parent, e);
    } catch (RuntimeException e) {
      cleanup.close();
      throw e;
    }
    Thread.ofPlatform().daemon().name("assay-listener").start(() -> accept(service));
  }

  /** Adds what makes a process, and those that it starts, use the stand-ins. */
  public void addTo(Map<String, String> environment) {
    String libraries =
        StandIns.LIBRARIES.stream()
            .map(name -> folder.resolve(name).toString())
            .collect(Collectors.joining(":"));
    BinaryOperator<String> inFront = (old, ours) -> old.isEmpty() ? ours : ours + ":" + old;
    environment.put(CHANNEL_VARIABLE, folder.resolve("channel").toString());
    // A library's own RPATH would win against LD_LIBRARY_PATH alone.
    environment.merge("LD_PRELOAD", libraries, inFront);
    environment.merge("LD_LIBRARY_PATH", folder.toString(), inFront);
    environment.merge("LIBRARY_PATH", folder.resolve("link").toString(), inFront);
    environment.merge("ASAN_OPTIONS", "verify_asan_link_order=0", inFront);
  }

  public Path warden() {
    return folder.resolve(StandIns.WARDEN);
  }

  /** Lets the threads of processes that have ended finish, and interrupts a kernel of theirs. */
  public void awaitEnded(Duration patience) throws InterruptedException {
    for (Thread thread : threads()) {
      if (!thread.join(patience)) {
        thread.interrupt();
        thread.join(patience);
      }
    }
  }

  @Override
  public void close() {
    cleanup.close();
  }

  static void delete(Path tree) {
    try (Stream<Path> paths = Files.walk(tree)) {
      paths.sorted(Comparator.reverseOrder()).forEach(path -> path.toFile().delete());
    } catch (IOException | UncheckedIOException _) {
      // It is gone, or a warden is deleting it too.
    }
  }

  private void link(Path built) throws IOException {
    for (String name : StandIns.LIBRARIES) {
      Files.createSymbolicLink(folder.resolve(name), built.resolve(name));
    }
    Files.createSymbolicLink(warden(), built.resolve(StandIns.WARDEN));
    Path driver = built.resolve(StandIns.LIBRARIES.getFirst());
    Files.createSymbolicLink(folder.resolve("libcuda.so"), driver);
    // A toolkit has its own runtime to link with, but the driver's library comes with a GPU.
    Files.createSymbolicLink(
        Files.createDirectory(folder.resolve("link")).resolve("libcuda.so"), driver);
  }

  private void accept(Consumer<Channel> service) {
    try {
      while (true) {
        admit(listener.accept(), service);
      }
    } catch (IOException _) {
      // The listener has been closed.
    }
  }

  /** A connection that arrives during {@link #shutDown} is either seen by it or closed here. */
  private synchronized void admit(SocketChannel socket, Consumer<Channel> service) {
    if (!listener.isOpen()) {
      hangUp(socket);
      return;
    }
    Thread thread =
        Thread.ofPlatform().daemon().name("assay-runtime").unstarted(() -> serve(socket, service));
    served.put(socket, thread);
    thread.start();
  }

  private synchronized List<Thread> threads() {
    return List.copyOf(served.values());
  }

  private void serve(SocketChannel socket, Consumer<Channel> service) {
    try (socket) {
      service.accept(new Channel(socket));
    } catch (IOException | Channel.Closed _) {
      // The process has ended.
    } finally {
      synchronized (this) {
        served.remove(socket);
      }
    }
  }

  private synchronized void shutDown() {
    hangUp(listener);
    served.values().forEach(Thread::interrupt);
    served.keySet().forEach(Server::hangUp);
    delete(folder);
  }

  private static void hangUp(Closeable socket) {
    try {
      socket.close();
    } catch (IOException _) {
      // Nothing more can be done with it.
    }
  }

  private static CannotCheckException unusable(Path parent, IOException cause) {
    return new CannotCheckException("cannot make a channel in " + parent + ": " + cause, cause);
  }
}
