package io.cistern.jdbc.internal.driver;

import io.cistern.jdbc.internal.config.JdbcKey;
import org.jspecify.annotations.Nullable;

/** Where a physical connection leads, and why the pool has given it up. Thread-safe. */
public final class Origin {
  public final JdbcKey key;

  /** The entry of {@code hosts}, or null if the URL alone names the server. */
  public final @Nullable String host;

  /** The URL, which may hold a secret. It is null if a data source's properties name the server. */
  public final @Nullable String url;

  private volatile @Nullable String lostBecause;

  Origin(JdbcKey key, @Nullable String host, @Nullable String url) {
    this.key = key;
    this.host = host;
    this.url = url;
  }

  /** Notes that the pool is about to abort the connection because of its server. */
  public void lose(String because) {
    lostBecause = because;
  }

  /** Returns the end of a sentence that begins with "because", or null if the server is fine. */
  public @Nullable String lostBecause() {
    return lostBecause;
  }
}
