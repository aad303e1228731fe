package io.cistern.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.BenchmarkResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.NoBenchmarksException;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/**
 * Runs the benchmarks and scenarios that JMH's command line selects, and writes the table and the
 * chart. Each scenario has three rounds, or as many as {@code -f} gives forks.
 */
public final class Main {
  private static final Path FOLDER = Path.of("target", "bench");

  private Main() {}

  public static void main(String[] arguments) throws Exception {
    CommandLineOptions given = new CommandLineOptions(arguments);

    Figures figures = new Figures();
    runBenchmarks(given, figures);
    write(figures);

    int rounds = given.getForkCount().orElse(3);
    Scenarios scenarios = new Scenarios(figures, rounds);
    StressScenarios stress = new StressScenarios(figures, rounds);
    Map<String, Timing.Task> named = new LinkedHashMap<>();
    RequestScenarios requests = new RequestScenarios(figures, rounds);
    named.put("RequestsDistant", () -> requests.oneThread(true));
    named.put("RequestsLoopback", () -> requests.oneThread(false));
    named.put("Multiplexing", requests::multiplexing);
    named.put("KindsOfWork", new WorkScenario(figures, rounds)::run);
    named.put("ExhaustedPlatform", () -> scenarios.exhausted(false));
    if (Timing.hasVirtualThreads()) {
      named.put("ExhaustedVirtual", () -> scenarios.exhausted(true));
      named.put("ManyTenants", stress::manyTenants);
      named.put("ManyWaitersOneKey", () -> stress.manyWaiters(100_000, 1));
      named.put("ManyWaitersManyKeys", () -> stress.manyWaiters(10_000, 10_000));
      named.put("Overload", stress::overload);
    } else {
      System.out.println("The runs on virtual threads need JDK 21 or later, and are left out.");
    }
    named.put("ManyThreads", scenarios::manyThreads);
    named.put("ColdBurst", scenarios::coldBursts);
    named.put("Recovery", scenarios::recovery);
    named.put("Isolation", stress::isolation);
    named.put("SharedCap", new SharedCapScenario(figures, rounds)::run);
    FailoverScenarios failover = new FailoverScenarios(figures, rounds);
    named.put("FailoverPostgres", failover::onPostgres);
    named.put("FailoverMariaDb", failover::onMariaDb);
    named.put("IdleKeys", scenarios::idleKeys);
    named.put("IdlePools", scenarios::idlePools);
    for (Map.Entry<String, Timing.Task> scenario : named.entrySet()) {
      if (given.getIncludes().isEmpty()
          || given.getIncludes().stream()
              .anyMatch(pattern -> Pattern.compile(pattern).matcher(scenario.getKey()).find())) {
        System.out.println("# Scenario: " + scenario.getKey());
        scenario.getValue().run();
        write(figures);
      }
    }
    System.out.println("\n" + Report.table(figures) + "\nThe table and the chart are in " + FOLDER);
  }

  /** Writes what has been measured so far, so that a run that is stopped leaves its figures. */
  private static void write(Figures figures) throws IOException {
    Files.createDirectories(FOLDER);
    Files.writeString(FOLDER.resolve("table.md"), Report.table(figures));
    Files.writeString(FOLDER.resolve("chart.svg"), Report.chart(figures));
  }

  private static void runBenchmarks(CommandLineOptions given, Figures figures) throws Exception {
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .parent(given)

            // A heap that is still growing would time the kernel's page faults.
            .jvmArgsPrepend("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch")
            .addProfiler(GCProfiler.class)
            .shouldFailOnError(true);
    if (!Timing.hasVirtualThreads()) {
      options.exclude(VirtualBenchmark.class.getSimpleName());
    }
    try {
      new Runner(options.build()).run().forEach(result -> add(result, figures));
    } catch (NoBenchmarksException e) {
      System.out.println("No JMH benchmark matches " + given.getIncludes());
    }
  }

  private static void add(RunResult result, Figures figures) {
    String work = result.getParams().getBenchmark().replaceAll(".*\\.(\\w+)Benchmark\\.", "$1.");
    String pool = Objects.requireNonNullElse(result.getParams().getParam("pool"), "cistern");
    work +=
        result.getParams().getParamsKeys().stream()
            .filter(key -> !key.equals("pool"))
            .map(key -> ", " + key + "=" + result.getParams().getParam(key))
            .collect(Collectors.joining());
    for (BenchmarkResult fork : result.getBenchmarkResults()) {
      figures.add(
          work,
          fork.getScoreUnit(),
          pool,
          fork.getPrimaryResult().getStatistics().getPercentile(50));
    }
    if (work.equals("Borrow.oneThread")) {
      figures.add(
          work + ", allocated",
          "bytes",
          pool,
          result.getSecondaryResults().get("gc.alloc.rate.norm").getScore());
    }
  }
}
