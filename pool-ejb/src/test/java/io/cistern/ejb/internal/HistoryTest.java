package io.cistern.ejb.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.ejb.Sample;
import io.cistern.mbeans.PoolStatus;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HistoryTest {
  private static final PoolStatus STATUS =
      new PoolStatus("UP", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, "");

  private final History history = new History();

  @Test
  void keepsOnlyTheLatestSamples() {
    for (int time = 0; time < History.MOST_SAMPLES + 10; time++) {
      history.add(time, Map.of("main", STATUS));
    }
    assertThat(history.of("main"))
        .hasSize(History.MOST_SAMPLES)
        .startsWith(new Sample(10, 1, 2, 3, 5, 8, 11));
  }

  @Test
  void forgetsAPoolThatHasStopped() {
    history.add(1, Map.of("main", STATUS, "gone", STATUS));
    history.add(2, Map.of("main", STATUS));
    assertThat(history.of("main")).hasSize(2);
    assertThat(history.of("gone")).isEmpty();
  }
}
