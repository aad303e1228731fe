package io.cistern.concurrency;

/** How long the checks search, from {@code -Dconcurrency.effort}. CI asks for 1. */
final class Effort {
  private static final double FACTOR =
      Double.parseDouble(System.getProperty("concurrency.effort", "0.2"));

  private Effort() {}

  /** Scales a count that is given for an effort of 1. */
  static int scale(int count) {
    return (int) Math.ceil(count * FACTOR);
  }

  static boolean isLong() {
    return FACTOR > 1;
  }
}
