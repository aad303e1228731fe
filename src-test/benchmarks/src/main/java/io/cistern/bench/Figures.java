package io.cistern.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What has been measured: for each kind of work, each pool's samples. */
final class Figures {
  /** A row of the table. */
  record Work(String name, String unit) {
    /** Rates are the only figures of which more is better. */
    boolean isRate() {
      return unit.startsWith("ops/") || unit.endsWith("/s");
    }
  }

  /** One figure for each fork or round, in rising order. */
  record Samples(List<Double> sorted) {
    double median() {
      return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }
  }

  private final Map<Work, Map<String, List<Double>>> samples = new LinkedHashMap<>();

  void add(String work, String unit, String pool, double value) {
    samples
        .computeIfAbsent(new Work(work, unit), key -> new TreeMap<>())
        .computeIfAbsent(pool, key -> new ArrayList<>())
        .add(value);
  }

  Set<Work> works() {
    return samples.keySet();
  }

  /** Each pool's samples, sorted. */
  Map<String, Samples> of(Work work) {
    Map<String, Samples> byPool = new TreeMap<>();
    samples
        .get(work)
        .forEach(
            (pool, values) -> byPool.put(pool, new Samples(values.stream().sorted().toList())));
    return byPool;
  }

  /** How many times better than the best peer Cistern is, or NaN if there is no comparison. */
  double lead(Work work) {
    Map<String, Samples> byPool = of(work);
    Samples own = byPool.remove("cistern");
    byPool.keySet().removeIf(pool -> pool.startsWith("cistern"));
    if (own == null || byPool.isEmpty()) {
      return Double.NaN;
    }
    double cistern = own.median();
    List<Double> peers = byPool.values().stream().map(Samples::median).toList();
    return work.isRate() ? cistern / Collections.max(peers) : Collections.min(peers) / cistern;
  }
}
