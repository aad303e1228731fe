package io.cistern.internal.text;

/** The one logger of Cistern. */
public final class Log {
  public static final System.Logger LOG = System.getLogger("io.cistern");

  private Log() {}
}
