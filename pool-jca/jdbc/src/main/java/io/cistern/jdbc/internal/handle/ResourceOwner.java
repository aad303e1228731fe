package io.cistern.jdbc.internal.handle;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * Lists what a connection handle has open. JDBC lets any thread close a statement, so the list is
 * guarded by a latch, which is held for a few writes and never during I/O. The latch takes one
 * locked instruction where a monitor takes two.
 */
public abstract class ResourceOwner {
  private static final AtomicIntegerFieldUpdater<ResourceOwner> LATCH =
      AtomicIntegerFieldUpdater.newUpdater(ResourceOwner.class, "latch");

  @SuppressWarnings("unused") // Through LATCH.
  private volatile int latch;

  private @Nullable Resource newest;

  final void add(Resource resource) {
    lock();
    resource.listed = true;
    resource.next = newest;
    if (newest != null) {
      newest.previous = resource;
    }
    newest = resource;
    unlock();
  }

  /** Takes a resource off the list, and tells whether the resource was still listed. */
  final boolean remove(Resource resource) {
    lock();
    try {
      return unlink(resource);
    } finally {
      unlock();
    }
  }

  /** Does something, without I/O, that whoever then closes the resource is sure to see. */
  final boolean ifListed(Resource resource, Runnable action) {
    lock();
    try {
      if (resource.listed) {
        action.run();
      }
      return resource.listed;
    } finally {
      unlock();
    }
  }

  /** Reading without the latch misses only what is opened while the handle is being closed. */
  final boolean isEmpty() {
    return newest == null;
  }

  /** Whether the application may still read a result of anything that is listed. */
  final boolean holdsResults() {
    lock();
    try {
      Resource resource = newest;
      while (resource != null && !resource.holdsResult()) {
        resource = resource.next;
      }
      return resource != null;
    } finally {
      unlock();
    }
  }

  /** Takes all that is open off the list. */
  final List<Resource> takeAll() {
    lock();
    try {
      if (newest == null) {
        return List.of();
      }
      List<Resource> taken = new ArrayList<>();
      for (Resource resource = newest; resource != null; resource = newest) {
        taken.add(resource);
        unlink(resource);
      }
      return taken;
    } finally {
      unlock();
    }
  }

  private boolean unlink(Resource resource) {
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

  @SuppressWarnings("ThreadPriorityCheck") // The holder can only have been preempted.
  private void lock() {
    while (!LATCH.compareAndSet(this, 0, 1)) {
      Thread.yield();
    }
  }

  private void unlock() {
    LATCH.lazySet(this, 0);
  }
}
