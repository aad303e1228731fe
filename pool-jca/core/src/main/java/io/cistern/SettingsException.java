package io.cistern;

import io.cistern.internal.text.Texts;
import org.jspecify.annotations.Nullable;

/** A pool's settings cannot be used. The message names the pool and the setting. */
public final class SettingsException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  private final String poolName;

  /** Reports a problem with the settings of the named pool. */
  public SettingsException(String poolName, String problem) {
    this(poolName, problem, null);
  }

  /** Reports a problem with the settings of the named pool, and the failure that showed it. */
  public SettingsException(String poolName, String problem, @Nullable Throwable cause) {
    super(Texts.nameOf(poolName) + ": " + problem, cause);
    this.poolName = poolName;
  }

  /** Returns the name of the pool whose settings cannot be used. */
  public String poolName() {
    return poolName;
  }
}
