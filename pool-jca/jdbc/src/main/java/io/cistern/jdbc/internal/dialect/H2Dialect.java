package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.Syntax;
import java.util.Set;

/** H2. It has no reset, so a connection whose session may have changed is replaced. */
final class H2Dialect extends Dialect {
  H2Dialect() {
    super(Set.of(90067, 90098, 90121));
  }

  @Override
  public Syntax syntax() {
    return Syntax.H2;
  }

  @Override
  public boolean keepsQueryTimeout() {
    return true;
  }
}
