package io.cistern.internal.management;

import java.util.concurrent.TimeUnit;
import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;

/** The flight recorder events. Their classes are not even loaded until a recording has started. */
final class FlightEvents {
  private static final long SLOW_BORROW = TimeUnit.MILLISECONDS.toNanos(10);

  /** WildFly hides the module from a deployment that does not ask for it, and a JRE may lack it. */
  private static final boolean VISIBLE = isVisible();

  private FlightEvents() {}

  static void waited(String pool, String key, long nanos, boolean served) {
    if (nanos >= SLOW_BORROW && mayRecord()) {
      SlowBorrow event = new SlowBorrow();
      event.waited = nanos;
      event.served = served;
      event.commitFor(pool, key);
    }
  }

  static void connectEnded(String pool, String key, long nanos, boolean opened) {
    if (mayRecord()) {
      Connect event = new Connect();
      event.took = nanos;
      event.opened = opened;
      event.commitFor(pool, key);
    }
  }

  static void closed(String pool, String key, String reason, long ageNanos) {
    if (mayRecord()) {
      Eviction event = new Eviction();
      event.reason = reason;
      event.age = ageNanos;
      event.commitFor(pool, key);
    }
  }

  static void leak(String pool, String key, String message) {
    if (mayRecord()) {
      Leak event = new Leak();
      event.message = message;
      event.commitFor(pool, key);
    }
  }

  private static boolean mayRecord() {
    return VISIBLE && FlightRecorder.isInitialized();
  }

  private static boolean isVisible() {
    try {
      Class.forName("jdk.jfr.FlightRecorder", false, FlightEvents.class.getClassLoader());
      return true;
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  @Category("Cistern")
  @StackTrace(false)
  abstract static class PoolEvent extends Event {
    @Label("Pool")
    String pool = "";

    @Label("Key")
    String key = "";

    void commitFor(String pool, String key) {
      this.pool = pool;
      this.key = key;
      commit();
    }
  }

  @Name("io.cistern.SlowBorrow")
  @Label("Slow Borrow")
  @Description("A borrow waited for 10 ms or more")
  @StackTrace(true)
  static final class SlowBorrow extends PoolEvent {
    @Label("Waited")
    @Timespan
    long waited;

    @Label("Served")
    boolean served;
  }

  @Name("io.cistern.Connect")
  @Label("Connect")
  @Description("An attempt to open a connection ended")
  static final class Connect extends PoolEvent {
    @Label("Took")
    @Timespan
    long took;

    @Label("Opened")
    boolean opened;
  }

  @Name("io.cistern.Eviction")
  @Label("Eviction")
  @Description("The pool closed a connection")
  static final class Eviction extends PoolEvent {
    @Label("Reason")
    String reason = "";

    @Label("Age")
    @Timespan
    long age;
  }

  @Name("io.cistern.Leak")
  @Label("Leak")
  @Description("A connection has been held for too long")
  static final class Leak extends PoolEvent {
    @Label("Message")
    String message = "";
  }
}
