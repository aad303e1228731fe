package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.redis.CisternRedis;
import io.lettuce.core.RedisException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;

/** Writers that append unique numbers to lists, so that a command that ran twice shows. */
final class Load implements AutoCloseable {
  private static final long MOST_WRITES = 2_000_000;

  private final List<String> keys;
  private final AtomicLong numbers = new AtomicLong();
  private final List<AtomicLong> lastAcknowledged = new ArrayList<>();
  private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
  private final List<Thread> writers = new ArrayList<>();
  private final List<Throwable> surprises = new CopyOnWriteArrayList<>();
  private volatile boolean stopped;

  /** Starts a writer for each key and each way of writing. */
  Load(List<String> keys, List<BiConsumer<String, String>> ways) {
    this.keys = keys;
    for (String key : keys) {
      for (BiConsumer<String, String> way : ways) {
        AtomicLong last = new AtomicLong();
        lastAcknowledged.add(last);
        writers.add(new Thread(() -> write(key, way, last)));
      }
    }
    writers.forEach(Thread::start);
  }

  private void write(String key, BiConsumer<String, String> way, AtomicLong last) {
    while (!stopped && numbers.get() < MOST_WRITES) {
      long number = numbers.incrementAndGet();
      try {
        way.accept(key, "" + number);
        acknowledged.add("" + number);
        last.set(number);
      } catch (RedisException duringTheFailover) {
        // The write may or may not have run, and is not repeated.
      } catch (RuntimeException | Error e) {
        surprises.add(e);
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
    }
  }

  /** Waits until every writer has had a write acknowledged that it began after this call. */
  long untilAllWrite() {
    long mark = numbers.get();
    Fixture.until(() -> lastAcknowledged.stream().allMatch(last -> last.get() > mark));
    return numbers.get();
  }

  /** Stops, and checks that nothing ran twice and that all acknowledged since the mark is there. */
  void verify(CisternRedis pool, long mark) {
    untilAllWrite();
    close();
    List<String> stored =
        keys.stream()
            .flatMap(key -> pool.template().opsForList().range(key, 0, -1).stream())
            .toList();
    assertThat(surprises).isEmpty();
    assertThat(stored).doesNotHaveDuplicates();
    List<String> since =
        acknowledged.stream().filter(number -> Long.parseLong(number) > mark).toList();
    assertThat(since).isNotEmpty().allMatch(Set.copyOf(stored)::contains);
  }

  @Override
  public void close() {
    stopped = true;
    Fixture.until(() -> writers.stream().noneMatch(Thread::isAlive));
  }
}
