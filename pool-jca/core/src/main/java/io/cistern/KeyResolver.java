package io.cistern;

import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Supplies each tenant's URL and login, at every connect. Name the class in the {@code keyResolver}
 * setting. It needs a public constructor without arguments, and is called from several threads.
 */
@FunctionalInterface
public interface KeyResolver {
  /**
   * Returns where the key connects, or null to refuse it. The key is the text that the application
   * gave, so treat it as data from outside.
   */
  @Nullable Endpoint resolve(String key) throws Exception;

  /** Returns the keys that a server's crash recovery searches for transactions in doubt. */
  default Collection<String> knownKeys() throws Exception {
    return List.of();
  }
}
