package io.cistern.internal.connect;

import org.jspecify.annotations.Nullable;

/** Stands in for a failure whose text showed a secret. */
final class MaskedException extends Exception {
  private static final long serialVersionUID = 1L;

  MaskedException(String text, @Nullable Throwable cause) {
    super(text, cause);
  }
}
