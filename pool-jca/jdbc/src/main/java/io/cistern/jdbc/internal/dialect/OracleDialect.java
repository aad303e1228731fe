package io.cistern.jdbc.internal.dialect;

import java.util.Set;

/**
 * Oracle. Cistern has no reset for it, so a connection whose session may have changed is replaced.
 */
final class OracleDialect extends Dialect {
  private static final Set<Integer> FATAL_CODES =
      Set.of(
          28, 600, 1012, 1014, 1033, 1034, 1035, 1089, 1090, 1092, 1094, 2396, 3106, 3111, 3113,
          3114, 17002, 17008, 17410, 17447);

  OracleDialect() {
    super("oracle");
  }

  @Override
  boolean isFatal(String state, int code) {
    return FATAL_CODES.contains(code);
  }
}
