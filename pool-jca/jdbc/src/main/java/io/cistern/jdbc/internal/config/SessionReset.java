package io.cistern.jdbc.internal.config;

/** When a returned connection's session is reset. */
public enum SessionReset {
  AUTO,
  ALWAYS,
  NEVER
}
