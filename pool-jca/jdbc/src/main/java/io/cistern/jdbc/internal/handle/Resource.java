package io.cistern.jdbc.internal.handle;

import io.cistern.jdbc.internal.session.OpenResource;
import org.jspecify.annotations.Nullable;

/** Something that a borrower opened through a connection handle, and that ends with it. */
public abstract class Resource implements OpenResource {
  // The ResourceOwner that lists this resource guards these fields.
  @Nullable Resource previous;
  @Nullable Resource next;
  boolean listed;

  /** Whether the application may still read a result of this. */
  abstract boolean holdsResult();
}
