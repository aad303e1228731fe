package io.cistern.jdbc;

import org.jspecify.annotations.Nullable;

/**
 * Says that work only reads, for code that does not see its connections, such as JPA. In a pool
 * with {@code readFromReplicas}, a connection that is borrowed inside a scope is read-only, and so
 * is a JTA transaction that first uses the pool there. Other pools ignore the scope.
 *
 * <pre>{@code
 * try (ReadOnlyScope scope = ReadOnlyScope.open()) {
 *   return catalogue.search(words);
 * }
 * }</pre>
 *
 * <p>A scope belongs to the thread that opened it, and other threads do not inherit the scope.
 * Scopes nest.
 */
public final class ReadOnlyScope implements AutoCloseable {
  private static final ThreadLocal<@Nullable ReadOnlyScope> OUTERMOST = new ThreadLocal<>();

  private final Thread owner = Thread.currentThread();

  private ReadOnlyScope() {}

  /** Opens a scope on this thread. */
  public static ReadOnlyScope open() {
    ReadOnlyScope scope = new ReadOnlyScope();
    if (!isOpen()) {
      OUTERMOST.set(scope);
    }
    return scope;
  }

  /** Tells whether this thread is inside a scope. */
  public static boolean isOpen() {
    return OUTERMOST.get() != null;
  }

  /**
   * Ends this scope, and any scopes that were left open inside it. A second call does nothing.
   *
   * @throws IllegalStateException if another thread opened the scope
   */
  @Override
  public void close() {
    if (Thread.currentThread() != owner) {
      throw new IllegalStateException(
          "A ReadOnlyScope must be closed by the thread that opened it");
    }
    if (OUTERMOST.get() == this) {
      OUTERMOST.remove();
    }
  }
}
