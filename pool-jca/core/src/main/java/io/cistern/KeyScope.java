package io.cistern;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Sets the tenant for code that calls plain {@code getConnection()}, such as JPA.
 *
 * <pre>{@code
 * try (KeyScope scope = KeyScope.open("acme")) {
 *   orders.place(order);
 * }
 * }</pre>
 *
 * <p>A scope belongs to the thread that opened it, and other threads do not inherit the scope.
 * Scopes nest, and a pool that needs no key ignores them.
 */
public final class KeyScope implements AutoCloseable {
  private static final ThreadLocal<@Nullable KeyScope> CURRENT = new ThreadLocal<>();

  private final String key;
  private final @Nullable KeyScope outer = CURRENT.get();
  private final Thread owner = Thread.currentThread();

  private KeyScope(String key) {
    this.key = key;
  }

  /**
   * Makes the key this thread's current key until the scope is closed.
   *
   * @throws NullPointerException if the key is null
   */
  public static KeyScope open(String key) {
    KeyScope scope = new KeyScope(requireNonNull(key, "key"));
    CURRENT.set(scope);
    return scope;
  }

  /** Returns this thread's current key, or null outside any scope. */
  public static @Nullable String currentKey() {
    KeyScope scope = CURRENT.get();
    return scope == null ? null : scope.key;
  }

  /**
   * Ends this scope, and any scopes that were left open inside it. A second call does nothing.
   *
   * @throws IllegalStateException if another thread opened the scope
   */
  @Override
  public void close() {
    if (Thread.currentThread() != owner) {
      throw new IllegalStateException("A KeyScope must be closed by the thread that opened it");
    }
    for (KeyScope open = CURRENT.get(); open != null; open = open.outer) {
      if (open == this) {
        CURRENT.set(outer);
        return;
      }
    }
  }
}
