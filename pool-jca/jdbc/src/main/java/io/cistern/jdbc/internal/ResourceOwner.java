package io.cistern.jdbc.internal;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lists what a connection handle has open. JDBC lets any thread close a statement, so the list is
 * guarded by this object's monitor, which is never held during I/O.
 */
abstract class ResourceOwner {
  private @Nullable Resource newest;

  final synchronized void add(Resource resource) {
    resource.listed = true;
    resource.next = newest;
    if (newest != null) {
      newest.previous = resource;
    }
    newest = resource;
  }

  /** Tells whether it was still listed. */
  final synchronized boolean remove(Resource resource) {
    if (!resource.listed) {
      return false;
    }
    Resource previous = resource.previous;
    Resource next = resource.next;
    if (previous == null) {
      newest = next;
    } else {
      previous.next = next;
    }
    if (next != null) {
      next.previous = previous;
    }
    resource.listed = false;
    resource.previous = null;
    resource.next = null;
    return true;
  }

  /** Does something, without I/O, that whoever then closes the resource is sure to see. */
  final synchronized boolean ifListed(Resource resource, Runnable action) {
    if (resource.listed) {
      action.run();
    }
    return resource.listed;
  }

  final boolean isEmpty() {
    return newest == null;
  }

  /** Moves all that is open to a list, which stays null as long as there is nothing. */
  final @Nullable List<Resource> takeAll(@Nullable List<Resource> earlier) {
    List<Resource> taken = earlier;
    // Reading without the monitor misses only what is opened while the handle is being closed.
    for (Resource resource = newest; resource != null; resource = first()) {
      if (remove(resource)) {
        taken = taken == null ? new ArrayList<>() : taken;
        taken.add(resource);
      }
    }
    return taken;
  }

  private synchronized @Nullable Resource first() {
    return newest;
  }
}
