package io.cistern.adapter.internal.host;

import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.PoolSettings;

/** A service of the adapter that starts one kind of pool. HK2 injects what those pools share. */
public interface PoolStarter<S extends PoolSettings, P extends HostedPool> {
  /**
   * Starts a pool.
   *
   * @throws io.cistern.SettingsException if the settings cannot be used
   */
  P start(Configuration<S> configuration);
}
