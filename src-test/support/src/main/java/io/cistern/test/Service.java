package io.cistern.test;

import static io.cistern.test.Programs.unchecked;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A server process with its own port and temporary folder. Neither outlives the JVM. */
public abstract class Service implements AutoCloseable {
  // Its input ends when the JVM does, however that happens; a shutdown hook would miss a kill.
  private static final String WATCHDOG =
      "trap '' INT TERM HUP; read _; kill -9 \"$0\"; sleep 1; rm -rf \"$1\"";

  private final int port = Ports.free();
  private final Path folder = unchecked(() -> Files.createTempDirectory("cistern-"));
  private @Nullable Process process;
  private @Nullable Process watchdog;

  Service() {}

  abstract List<String> command();

  /** Throws until the server answers. */
  abstract void probe() throws Exception;

  /** The signal that ends the server in good order without waiting for its clients. */
  String stopSignal() {
    return "TERM";
  }

  public final int port() {
    return port;
  }

  public final Path folder() {
    return folder;
  }

  /** All that the server has printed. */
  public final String log() {
    return unchecked(() -> Files.readString(folder.resolve("server.log")));
  }

  /** Stops the server if it runs, then starts it on the same port and data. */
  public final synchronized void restart() {
    stop();
    process =
        unchecked(
            new ProcessBuilder(command())
                    .directory(folder.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(
                        ProcessBuilder.Redirect.appendTo(folder.resolve("server.log").toFile()))
                ::start);
    watchdog =
        unchecked(
            new ProcessBuilder("sh", "-c", WATCHDOG, "" + process.pid(), folder.toString())::start);
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(2);
    while (true) {
      try {
        probe();
        return;
      } catch (Exception notYet) {
        if (!process.isAlive() || System.nanoTime() - deadline > 0) {
          String log = log();
          close();
          throw new IllegalStateException(command() + " did not start:\n" + log, notYet);
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
      }
    }
  }

  /** Shuts the server down in good order, and returns when it has ended. */
  public final synchronized void stop() {
    Process running = process;
    if (running != null && running.isAlive()) {
      signal(stopSignal());
      unchecked(() -> running.waitFor(1, TimeUnit.MINUTES));
    }
    kill();
  }

  /** Ends the server and its children as a crash would, and returns when it has ended. */
  public final synchronized void kill() {
    if (process != null) {
      // Frozen first, so that it cannot replace the children that are ended before it.
      signal("STOP");
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      unchecked(process.destroyForcibly()::waitFor);
      unchecked(watchdog.destroyForcibly()::waitFor);
      process = null;
    }
  }

  /** Leaves the server's sockets open and unanswered, until it is killed or thawed. */
  public final synchronized void freeze() {
    signal("STOP");
    process.descendants().forEach(child -> signal("STOP", child));
  }

  public final synchronized void thaw() {
    process.descendants().forEach(child -> signal("CONT", child));
    signal("CONT");
  }

  private void signal(String name) {
    signal(name, process.toHandle());
  }

  private void signal(String name, ProcessHandle target) {
    if (target.isAlive()) {
      Programs.run(folder, List.of("sh", "-c", "kill -" + name + " " + target.pid() + " || :"));
    }
  }

  @Override
  public void close() {
    kill();
    if (Files.exists(folder)) {
      Programs.run(folder.getParent(), List.of("rm", "-rf", folder.toString()));
    }
  }
}
