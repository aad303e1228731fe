package io.cistern.adapter.internal.host;

import io.cistern.Credentials;
import io.cistern.internal.settings.PoolSettings;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the Connectors contract needs of a running pool of either kind. */
public interface HostedPool {
  PoolSettings settings();

  /** Has the database answer, or throws. */
  void ping(@Nullable Credentials supplied) throws Exception;

  void clear();

  void close();

  /** Whether a login differs from the pool's own. GlassFish supplies the pool's own login back. */
  default boolean isAnotherLogin(@Nullable Credentials supplied) {
    return supplied != null
        && !(Objects.equals(supplied.username(), settings().username())
            && ("".equals(supplied.password())
                || Objects.equals(supplied.password(), settings().password())));
  }
}
