package io.cistern.internal.settings;

import java.util.concurrent.TimeUnit;

/** How a value that was written for another pool's setting reads in Cistern's. */
public enum Conversion {
  SAME,
  /** The other pool writes zero for "forever" or "never", and Cistern a negative number. */
  ZERO_IS_NEVER,
  MILLIS_TO_SECONDS,
  SECONDS_TO_MILLIS,
  /** True is BLOCK and false is FAIL. */
  BLOCK_IF_TRUE;

  String apply(String text) {
    return switch (this) {
      case SAME -> text;
      case ZERO_IS_NEVER -> Values.wholeNumber(text) == 0 ? "-1" : text;
      case MILLIS_TO_SECONDS -> Long.toString((Values.wholeNumber(text) + 999) / 1000);
      case SECONDS_TO_MILLIS -> Long.toString(TimeUnit.SECONDS.toMillis(Values.wholeNumber(text)));
      case BLOCK_IF_TRUE -> Values.flag(text) ? "BLOCK" : "FAIL";
    };
  }
}
