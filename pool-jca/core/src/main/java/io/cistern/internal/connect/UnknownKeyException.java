package io.cistern.internal.connect;

import io.cistern.internal.text.Texts;

/** The pool's resolver does not know a key. */
public final class UnknownKeyException extends Exception {
  private static final long serialVersionUID = 1L;

  UnknownKeyException(String key) {
    super("the keyResolver does not know key " + Texts.quote(key));
  }
}
