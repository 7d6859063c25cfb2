package assay.runtime.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ServerTest {
  private static final long PATIENCE_MILLISECONDS = 20_000;

  @BeforeAll
  static void needsTheStandIns() {
    assumeTrue(
        System.getProperty("os.name").equals("Linux")
            && System.getProperty("os.arch").equals("amd64"));
  }

  @Test
  void closingReachesConnectionsThatAreBeingAccepted() throws IOException {
    for (int round = 0; round < 300; round++) {
      var server = new Server(Channel::next);
      try (SocketChannel client = connect(server)) {
        LockSupport.parkNanos(round * 1000L);
        server.close();
        assertThat(hearsTheEnd(client)).as("round %d", round).isTrue();
      }
    }
  }

  @Test
  void closingReachesConnectionsWhoseServiceIsBusy() throws Exception {
    var started = new CountDownLatch(1);
    var busy = new Semaphore(0);
    var server =
        new Server(
            _ -> {
              started.countDown();
              busy.acquireUninterruptibly();
            });
    try (SocketChannel client = connect(server)) {
      started.await();
      server.close();
      assertThat(hearsTheEnd(client)).isTrue();
    } finally {
      busy.release();
    }
  }

  private static SocketChannel connect(Server server) throws IOException {
    var environment = new HashMap<String, String>();
    server.addTo(environment);
    return SocketChannel.open(UnixDomainSocketAddress.of(environment.get(Server.CHANNEL_VARIABLE)));
  }

  /** The server has sent nothing, so only the end of the connection makes it readable. */
  private static boolean hearsTheEnd(SocketChannel client) throws IOException {
    try (Selector selector = Selector.open()) {
      client.configureBlocking(false).register(selector, SelectionKey.OP_READ);
      return selector.select(PATIENCE_MILLISECONDS) == 1;
    }
  }
}
