package io.cistern.test;

import static io.cistern.test.Programs.unchecked;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Speaks enough of SQL Server's protocol for Microsoft's driver, and records what the driver sends.
 * It runs no SQL: it only keeps track of transactions and XA branches, and answers as a test has
 * told it to. Any thread may use it.
 */
public final class TdsStub implements AutoCloseable {
  public static final String PASSWORD = "test-Secret-1";

  /**
   * A batch or a prepared statement, and whether its packet asked for a reset first. A call of an
   * XA procedure stands as its short name, such as "xa_start".
   */
  public record Request(String sql, boolean reset) {}

  /** What the server does with a request. */
  public interface Answer {
    void give(TdsSession session) throws IOException;
  }

  final List<Request> requests = new CopyOnWriteArrayList<>();
  final List<String> stored = new CopyOnWriteArrayList<>();
  final Map<String, Answer> answers = new ConcurrentHashMap<>();
  final TdsCoordinator coordinator = new TdsCoordinator(stored);
  final AtomicInteger logins = new AtomicInteger();
  final AtomicInteger lastId = new AtomicInteger();
  volatile @Nullable Answer loginAnswer;

  private final ServerSocket listener =
      unchecked(() -> new ServerSocket(0, 50, InetAddress.getLoopbackAddress()));
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();

  private TdsStub() {}

  public static TdsStub start() {
    TdsStub stub = new TdsStub();
    inBackground(stub::accept);
    return stub;
  }

  public String url() {
    return "jdbc:sqlserver://" + Ports.HOST + ":" + listener.getLocalPort() + ";encrypt=false";
  }

  /** Answers each request whose SQL contains the text. */
  public void on(String text, Answer answer) {
    answers.put(text, answer);
  }

  /** Answers each login so, or as usual if the answer is null. */
  public void onLogin(@Nullable Answer answer) {
    loginAnswer = answer;
  }

  /** Counts the refused ones too. */
  public int logins() {
    return logins.get();
  }

  /** Returns the requests since the last call. */
  public List<Request> takeRequests() {
    List<Request> taken = List.copyOf(requests);
    requests.clear();
    return taken;
  }

  /** The texts of the writes that have been committed. */
  public List<String> stored() {
    return List.copyOf(stored);
  }

  private void accept() {
    try {
      while (true) {
        Socket socket = listener.accept();
        socket.setTcpNoDelay(true);
        sockets.add(socket);
        inBackground(new TdsSession(this, socket)::serve);
      }
    } catch (IOException closed) { // The stub has been closed.
    }
  }

  private static void inBackground(Runnable work) {
    Thread thread = new Thread(work, "tds-stub");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }
}
