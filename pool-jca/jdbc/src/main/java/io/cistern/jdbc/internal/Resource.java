package io.cistern.jdbc.internal;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Something that a borrower opened through a connection handle, and that ends with it. */
abstract class Resource {
  // Guarded by the ResourceOwner that lists it.
  @Nullable Resource previous;
  @Nullable Resource next;
  boolean listed;

  /** Closes the driver's object. Called once, by whoever took this off its owner's list. */
  abstract void release() throws SQLException;
}
