package io.cistern.test;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A loopback TCP relay that breaks the network on request.
 *
 * <p>For a network that is silent for old and new connections alike, call {@code
 * existing(Fault.STALL, Direction.BOTH)} and {@code next(Relay.ALL, Fault.STALL, Direction.BOTH)};
 * {@link #heal} ends every fault. The relay's monitor guards all faults and the set of links.
 */
public final class Relay implements AutoCloseable {
  /** As a count for {@link #next}: every new connection until {@link #heal}. */
  public static final int ALL = Integer.MAX_VALUE;

  /** What happens to traffic. */
  public enum Fault {
    NONE,
    /** Bytes and the end of the stream are held back until the fault ends. */
    STALL,
    /** Bytes are dropped for good. */
    SWALLOW,
    /** The connection is closed when bytes next arrive, and those bytes are dropped. */
    CUT
  }

  /** Which traffic a fault hits. */
  public enum Direction {
    TO_SERVER,
    TO_CLIENT,
    BOTH
  }

  private final ServerSocket listener;
  private final Set<Link> links = new HashSet<>();
  private volatile int targetPort;
  private volatile Duration answerDelay = Duration.ZERO;
  private int accepted;
  private long roundTrips;
  private int faultyConnectionsLeft;
  private Fault nextFault = Fault.NONE;
  private Direction nextDirection = Direction.BOTH;

  private Relay(int targetPort) throws IOException {
    this.targetPort = targetPort;
    listener = new ServerSocket(Ports.free(), 1024, InetAddress.getLoopbackAddress());
  }

  /** Starts a relay to a loopback port. */
  public static Relay to(int port) {
    Relay relay = Programs.unchecked(() -> new Relay(port));
    spawn(relay::acceptAll);
    return relay;
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** Sends new connections to another loopback port. */
  public void retarget(int port) {
    targetPort = port;
  }

  /** Holds each answer of the server's back for at least this long, however many pieces it has. */
  public void delayAnswers(Duration delay) {
    answerDelay = delay;
  }

  /** Applies a fault to the connections that are open now. */
  public synchronized void existing(Fault fault, Direction direction) {
    links.forEach(link -> link.set(fault, direction));
    notifyAll();
  }

  /** Applies a fault to the next new connections, from their first byte. */
  public synchronized void next(int count, Fault fault, Direction direction) {
    faultyConnectionsLeft = count;
    nextFault = fault;
    nextDirection = direction;
  }

  /** Closes the connections that are open now. */
  public synchronized void cut() {
    List.copyOf(links).forEach(Link::close);
  }

  /** Ends all faults, and delivers what was stalled. */
  public synchronized void heal() {
    faultyConnectionsLeft = 0;
    existing(Fault.NONE, Direction.BOTH);
  }

  /** The connections accepted so far. */
  public synchronized int accepted() {
    return accepted;
  }

  /** The connections open now. A close in a stalled direction is not seen until the stall ends. */
  public synchronized int open() {
    return links.size();
  }

  /** How often, over all connections, a client has spoken first or after a server's answer. */
  public synchronized long roundTrips() {
    return roundTrips;
  }

  @Override
  public synchronized void close() {
    closeQuietly(listener);
    cut();
  }

  private void acceptAll() {
    while (!listener.isClosed()) {
      try {
        admit(new Link(listener.accept()));
      } catch (IOException closed) {
        return;
      }
    }
  }

  private synchronized void admit(Link link) {
    accepted++;
    links.add(link);
    if (faultyConnectionsLeft > 0) {
      faultyConnectionsLeft--;
      link.set(nextFault, nextDirection);
    }
    if (listener.isClosed()) {
      link.close();
    } else {
      spawn(link::run);
    }
  }

  private static void spawn(Runnable work) {
    Thread thread = new Thread(work, "test-relay");
    thread.setDaemon(true);
    thread.start();
  }

  private static void closeQuietly(Closeable closeable) {
    try {
      closeable.close();
    } catch (IOException alreadyBroken) {
      // Closed is all that was wanted.
    }
  }

  private final class Link {
    private final Socket client;
    private final Socket server = new Socket();
    private final AtomicBoolean answerIsDue = new AtomicBoolean();
    private Fault toServer = Fault.NONE;
    private Fault toClient = Fault.NONE;
    private boolean clientSpokeLast;

    Link(Socket client) {
      this.client = client;
    }

    void set(Fault fault, Direction direction) {
      toServer = direction == Direction.TO_CLIENT ? toServer : fault;
      toClient = direction == Direction.TO_SERVER ? toClient : fault;
    }

    void run() {
      try {
        client.setTcpNoDelay(true);
        server.setTcpNoDelay(true);
        server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), targetPort));
      } catch (IOException refused) {
        close();
        return;
      }
      spawn(() -> pump(server, client, false));
      pump(client, server, true);
    }

    private void pump(Socket from, Socket to, boolean fromClient) {
      byte[] buffer = new byte[16_384];
      try {
        while (true) {
          int length = read(from, buffer);
          if (fromClient) {
            answerIsDue.set(true);
          } else if (answerIsDue.getAndSet(false) && !answerDelay.isZero()) {
            Thread.sleep(answerDelay.toMillis());
          }
          Fault fault = awaitPassage(fromClient, length > 0);
          if (length < 0 || fault == Fault.CUT) {
            return;
          }
          if (fault == Fault.NONE) {
            to.getOutputStream().write(buffer, 0, length);
          }
        }
      } catch (IOException | InterruptedException broken) {
        // The link ends with either of its sockets.
      } finally {
        close();
      }
    }

    /** A reset counts as the end of the stream, so that a stall hides it too. */
    private static int read(Socket from, byte[] buffer) {
      try {
        return from.getInputStream().read(buffer);
      } catch (IOException reset) {
        return -1;
      }
    }

    private Fault awaitPassage(boolean fromClient, boolean hasBytes) throws InterruptedException {
      synchronized (Relay.this) {
        if (hasBytes) {
          roundTrips += fromClient && !clientSpokeLast ? 1 : 0;
          clientSpokeLast = fromClient;
        }
        while ((fromClient ? toServer : toClient) == Fault.STALL && links.contains(this)) {
          Relay.this.wait();
        }
        return fromClient ? toServer : toClient;
      }
    }

    void close() {
      synchronized (Relay.this) {
        closeQuietly(client);
        closeQuietly(server);
        links.remove(this);
        Relay.this.notifyAll();
      }
    }
  }
}
