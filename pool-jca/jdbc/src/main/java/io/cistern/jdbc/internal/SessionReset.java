package io.cistern.jdbc.internal;

/** When a returned connection's session is reset. */
public enum SessionReset {
  AUTO,
  ALWAYS,
  NEVER
}
