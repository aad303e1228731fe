package io.cistern.internal.management;

import io.cistern.internal.settings.PoolSettings;
import io.cistern.mbeans.HostStatus;
import java.util.Map;
import java.util.Set;

/** What operators see of a pool's servers. The defaults are those of a pool that cannot move. */
public interface PoolTopology {
  default Map<String, HostStatus> hosts() {
    return Map.of();
  }

  default long switchCount() {
    return 0;
  }

  default void resetSwitchCount() {}

  /** Names the settings that say where the pool connects, and that {@link #moveTo} can change. */
  default Set<String> locationSettings() {
    return Set.of();
  }

  /**
   * Tests the place that the settings name, and lends from there. Returns a sentence on the result.
   *
   * @throws io.cistern.SettingsException if the test fails, in which case nothing has changed
   */
  default String moveTo(PoolSettings settings) {
    throw new IllegalStateException("This kind of pool cannot move");
  }
}
