package io.cistern.jdbc.internal.dialect;

import java.util.Set;

/** Db2. Cistern has no reset for it, so a connection whose session may have changed is replaced. */
final class Db2Dialect extends Dialect {
  private static final Set<Integer> FATAL_CODES = Set.of(-4470, -4499);

  Db2Dialect() {
    super("db2");
  }

  @Override
  boolean isFatal(String state, int code) {
    return FATAL_CODES.contains(code);
  }
}
