package io.cistern;

import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Supplies each tenant's URL and login, at every connect. Name the class in the {@code keyResolver}
 * setting. The class needs a public constructor without arguments. The pool calls one instance from
 * several threads at once, and a call may block.
 */
@FunctionalInterface
public interface KeyResolver {
  /**
   * Returns where the key connects, or null to refuse the key. The key is the text that the
   * application gave, so treat it as data from outside.
   *
   * @throws Exception if the endpoint is not available, which the pool treats as a failed connect
   */
  @Nullable Endpoint resolve(String key) throws Exception;

  /**
   * Returns the keys that a server's crash recovery searches for transactions in doubt.
   *
   * @throws Exception if the keys are not available, which fails the recovery scan
   */
  default Collection<String> knownKeys() throws Exception {
    return List.of();
  }
}
