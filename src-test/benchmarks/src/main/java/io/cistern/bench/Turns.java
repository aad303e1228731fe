package io.cistern.bench;

import io.cistern.test.TimedLoop;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Compares contenders on one thread. The machine's speed drifts by more than some pools differ, so
 * they take short turns in a shuffled order.
 */
final class Turns {
  private static final long TURN_MILLIS = 25;

  private final Random random = new Random(1);

  /** Returns each contender's steps per second. */
  Map<String, Double> take(int turns, Map<String, Scenarios.Step> contenders) throws SQLException {
    Map<String, Double> rates = new HashMap<>();
    List<Map.Entry<String, Scenarios.Step>> order = new ArrayList<>(contenders.entrySet());
    for (int turn = 0; turn < turns; turn++) {
      Collections.shuffle(order, random);
      for (Map.Entry<String, Scenarios.Step> contender : order) {
        contender.getValue().run(); // A pool that has rested may first validate its connection.
        double nanos = TimedLoop.nanosPerRun(TURN_MILLIS, contender.getValue()::run);
        rates.merge(contender.getKey(), 1e9 / nanos / turns, Double::sum);
      }
    }
    return rates;
  }
}
