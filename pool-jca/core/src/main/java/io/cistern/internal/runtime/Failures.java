package io.cistern.internal.runtime;

import static io.cistern.internal.text.Log.LOG;

import java.lang.System.Logger.Level;

/** Reports failures for the threads that must outlive them. */
public final class Failures {
  private Failures() {}

  /** Logs a failure, unless logging fails too, as it does when the heap is full. */
  public static void log(Level level, String message, Throwable failure) {
    try {
      LOG.log(level, message, failure);
    } catch (RuntimeException | Error unloggable) {
      // There is nowhere left to report to, and the caller's work matters more than the report.
    }
  }
}
