package io.cistern.test;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.mbeans.PoolStatus;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import javax.management.JMX;

/** A small JVM with one pool, whose load a test sets. It ends when its input does. */
public final class MemberJvm implements AutoCloseable {
  public record Status(long served, long failed, int connections, int share, int members) {}

  private final Process process;
  private final BufferedReader answers;
  private int load;

  /** Starts the JVM. Its pool starts with the first {@link #setLoad}. */
  public MemberJvm(String request, String settings) throws IOException {
    List<String> command =
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx48m",
            "-Xshare:auto",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName(),
            request,
            settings);
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    answers = process.inputReader(StandardCharsets.UTF_8);
  }

  /** Has so many threads send requests without a pause. */
  public Status setLoad(int threads) {
    load = threads;
    try {
      process.outputWriter(StandardCharsets.UTF_8).append(threads + "\n").flush();
      String[] numbers = answers.readLine().split(" ", -1);
      return new Status(
          Long.parseLong(numbers[0]),
          Long.parseLong(numbers[1]),
          Integer.parseInt(numbers[2]),
          Integer.parseInt(numbers[3]),
          Integer.parseInt(numbers[4]));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Status status() {
    return setLoad(load);
  }

  public void signal(String name) {
    Programs.run(Path.of("."), List.of("sh", "-c", "kill -" + name + " " + process.pid()));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  static final class Main {
    private static final AtomicInteger LOAD = new AtomicInteger();
    private static final LongAdder SERVED = new LongAdder();
    private static final LongAdder FAILED = new LongAdder();

    public static void main(String[] arguments) throws Exception {
      Properties settings = new Properties();
      settings.load(new StringReader(arguments[1]));
      PoolMXBean mbean =
          JMX.newMXBeanProxy(
              ManagementFactory.getPlatformMBeanServer(),
              ObjectNames.pool(settings.getProperty("poolName"), 1),
              PoolMXBean.class);
      BufferedReader commands =
          new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      String line = commands.readLine();
      CisternDataSource pool = new CisternDataSource(settings);
      Map<Integer, Thread> threads = new HashMap<>();
      for (; line != null; line = commands.readLine()) {
        LOAD.set(Integer.parseInt(line));
        for (int i = 0; i < LOAD.get(); i++) {
          int index = i;
          if (!threads.containsKey(i) || !threads.get(i).isAlive()) {
            threads.put(i, new Thread(() -> work(pool, arguments[0], index)));
            threads.get(i).start();
          }
        }
        PoolStatus status = mbean.getStatus();
        System.out.printf(
            "%d %d %d %d %d%n",
            SERVED.sum(),
            FAILED.sum(),
            status.numActive() + status.numIdle(),
            mbean.getShare(),
            mbean.getNumMembers());
      }
      Runtime.getRuntime().halt(0);
    }

    private static void work(CisternDataSource pool, String request, int index) {
      while (index < LOAD.get()) {
        try (Connection connection = pool.getConnection();
            Statement statement = connection.createStatement()) {
          statement.execute(request);
          SERVED.increment();
        } catch (SQLException e) {
          FAILED.increment();
        }
      }
    }
  }
}
