package io.cistern.test;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Times Cistern and one peer in alternating rounds, and writes a Markdown table of the medians. */
public final class Comparison {
  private static final int WARM_UPS = 5;
  private static final int ROUNDS = 11;
  private static final Duration ROUND = Duration.ofMillis(300);

  /** Returns the time that the work takes on one side. */
  public interface Measurement<S> {
    double of(S side) throws Exception;
  }

  private final Path report;

  public Comparison(Path report, String work, String peer) throws IOException {
    this.report = report;
    Files.writeString(
        report, "| " + work + " | Cistern | " + peer + " | Cistern's lead |\n|---|---|---|---|\n");
  }

  /** Adds a row. */
  public <S> void add(String work, S cistern, S peer, Measurement<S> measurement) throws Exception {
    double[][] results = new double[2][ROUNDS];
    for (int round = -WARM_UPS; round < ROUNDS; round++) {
      // Who goes first alternates, so that a JVM that is still warming up favours neither.
      for (int side : round % 2 == 0 ? List.of(0, 1) : List.of(1, 0)) {
        results[side][Math.max(round, 0)] = measurement.of(side == 0 ? cistern : peer);
      }
    }
    Arrays.sort(results[0]);
    Arrays.sort(results[1]);
    double lead = results[1][ROUNDS / 2] / results[0][ROUNDS / 2];
    Files.writeString(
        report,
        String.format(
            Locale.ROOT,
            "| %s | %s | %s | %.2f× |\n",
            work,
            describe(results[0]),
            describe(results[1]),
            lead),
        StandardOpenOption.APPEND);
  }

  /** Has threads repeat a request for one round, and returns the microseconds for each request. */
  public static double microsPerRequest(int threads, Callable<?> request) throws Exception {
    long start = System.nanoTime();
    Callable<Integer> client =
        () -> {
          int requests = 0;
          for (; System.nanoTime() - start < ROUND.toNanos(); requests++) {
            request.call();
          }
          return requests;
        };
    ExecutorService clients = Executors.newFixedThreadPool(threads);
    try {
      int requests = 0;
      for (Future<Integer> each : clients.invokeAll(Collections.nCopies(threads, client))) {
        requests += each.get();
      }
      return (System.nanoTime() - start) / 1000.0 / requests;
    } finally {
      clients.shutdownNow();
    }
  }

  private static String describe(double[] sorted) {
    return String.format(
        Locale.ROOT, "%,.1f (%,.1f–%,.1f)", sorted[ROUNDS / 2], sorted[0], sorted[ROUNDS - 1]);
  }
}
