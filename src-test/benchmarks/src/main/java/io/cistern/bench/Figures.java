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

  /** Each pool's median. */
  Map<String, Double> of(Work work) {
    Map<String, Double> medians = new TreeMap<>();
    samples
        .get(work)
        .forEach(
            (pool, values) -> {
              List<Double> sorted = values.stream().sorted().toList();
              medians.put(
                  pool, (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2);
            });
    return medians;
  }

  /** How many times better than the best peer Cistern is, or NaN if there is no comparison. */
  double lead(Work work) {
    Map<String, Double> peers = of(work);
    Double cistern = peers.remove("cistern");
    if (cistern == null || peers.isEmpty()) {
      return Double.NaN;
    }
    return work.isRate()
        ? cistern / Collections.max(peers.values())
        : Collections.min(peers.values()) / cistern;
  }
}
