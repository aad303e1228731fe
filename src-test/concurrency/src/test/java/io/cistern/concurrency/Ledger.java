package io.cistern.concurrency;

import io.cistern.internal.engine.Connector;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Stub connections that notice misuse. What a borrower touches is in plain fields, so that only the
 * engine orders one borrower after another.
 */
final class Ledger implements Connector<String, Ledger.Stub> {
  static final class Stub {
    final String key;

    /** How many clears had begun when its open began. */
    final int clearsBefore;

    final AtomicInteger closes = new AtomicInteger();
    boolean inUse;
    boolean closedGently;
    int uses;

    Stub(String key, int clearsBefore) {
      this.key = key;
      this.clearsBefore = clearsBefore;
    }
  }

  final Queue<Stub> opened = new ConcurrentLinkedQueue<>();
  final AtomicInteger open = new AtomicInteger();
  final AtomicInteger clearsBegun = new AtomicInteger();
  volatile int highestCap;
  volatile String violation;

  void require(boolean holds, String otherwise) {
    if (!holds && violation == null) {
      violation = otherwise;
    }
  }

  @Override
  public Stub open(String key) {
    require(open.incrementAndGet() <= highestCap, "above the cap");
    Stub stub = new Stub(key, clearsBegun.get());
    opened.add(stub);
    return stub;
  }

  @Override
  public void validate(Stub stub) {
    require(!stub.inUse, "validated under its borrower");
  }

  @Override
  public void close(Stub stub) {
    stub.closedGently = true;
    require(!stub.inUse, "closed under its borrower");
    abort(stub);
  }

  @Override
  public void abort(Stub stub) {
    require(stub.closes.incrementAndGet() == 1, "closed twice");
    open.decrementAndGet();
  }
}
