package io.cistern.internal.engine;

import java.io.IOException;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Connections that exist only as counts, and whose opens, validations and closes a test can steer.
 */
public final class StubConnector implements Connector<String, StubConnector.Stub> {
  /** What a test does in place of I/O: return, throw or block. */
  public interface Step<T> {
    void run(T subject) throws Exception;
  }

  public static final class Stub {
    public final String key;
    public final AtomicInteger closes = new AtomicInteger();
    public final AtomicInteger validations = new AtomicInteger();
    public volatile boolean dead;
    public volatile boolean aborted;
    public volatile Activity activity;

    Stub(String key) {
      this.key = key;
    }
  }

  public final List<Stub> opened = new CopyOnWriteArrayList<>();
  public final AtomicInteger attempts = new AtomicInteger();
  public final AtomicInteger open = new AtomicInteger();
  public final AtomicInteger mostOpen = new AtomicInteger();
  public volatile String ownKey;
  public volatile Step<String> onOpen = key -> {};
  public volatile Step<Stub> onValidate = stub -> {};
  public volatile Step<Stub> onClose = stub -> {};

  @Override
  public Stub open(String key) throws Exception {
    attempts.incrementAndGet();
    onOpen.run(key);
    Stub stub = new Stub(key);
    mostOpen.accumulateAndGet(open.incrementAndGet(), Math::max);
    opened.add(stub);
    return stub;
  }

  @Override
  public void validate(Stub stub) throws Exception {
    stub.validations.incrementAndGet();
    onValidate.run(stub);
    if (stub.dead) {
      throw new IOException("dead");
    }
  }

  @Override
  public void close(Stub stub) throws Exception {
    onClose.run(stub);
    stub.closes.incrementAndGet();
    open.decrementAndGet();
  }

  @Override
  public void abort(Stub stub) throws Exception {
    stub.aborted = true;
    close(stub);
  }

  /** What follows a # stands for a password. */
  @Override
  public String label(String key) {
    return key.replaceFirst("#.*", "");
  }

  @Override
  public boolean isServerFull(Throwable failure) {
    return failure instanceof RejectedExecutionException;
  }

  @Override
  public boolean isRefusal(Throwable failure) {
    return failure instanceof SecurityException || isUnknownKey(failure);
  }

  @Override
  public boolean isUnknownKey(Throwable failure) {
    return failure instanceof NoSuchElementException;
  }

  @Override
  public String ownKey() {
    return ownKey;
  }

  @Override
  public boolean hasBorrowersLogin(String key) {
    return key.startsWith("user:");
  }

  @Override
  public String tenant(String key) {
    return key.replaceFirst("/.*", "");
  }

  @Override
  public Activity activity(Stub stub) {
    return stub.activity;
  }

  @Override
  public String withoutLiterals(Stub stub, String sql) {
    return sql.replaceAll("\\d+", "?");
  }
}
