package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.redis.CisternRedis;
import io.cistern.redis.RedisTemplate;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.cistern.test.Programs;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Transports;
import io.netty.util.concurrent.AbstractEventExecutor;
import io.netty.util.concurrent.EventExecutor;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A pool outlives its callers' stack overflows and a full heap. Real errors are raised in a JVM of
 * their own, since they could leave it unfit for other tests.
 */
@SuppressWarnings({"FutureReturnValueIgnored", "InfiniteRecursion"})
class JvmErrorsTest extends OneServer {
  private static final int CAP = 4;

  private static CisternRedis smallPool(String url) {
    CisternRedis pool =
        new CisternRedis(properties(url, "maxTotal=" + CAP, "commandTimeoutMillis=1000"));
    pool.getConnection().close(); // A new JVM's first connect may take seconds on a busy machine.
    pool.setMaxWaitMillis(2000L);
    return pool;
  }

  private static void useEveryPlace(CisternRedis pool, int places) {
    if (places > 0) {
      try (var connection = pool.getConnection()) {
        connection.sync().ping();
        useEveryPlace(pool, places - 1);
      }
    }
  }

  /** Makes each kind of call at many depths near the end of the stack. */
  public static final class Overflowing {
    private static final int FRAMES_PER_TRY = 12;

    private Overflowing() {}

    public static void main(String[] arguments) throws InterruptedException {
      CisternRedis pool = smallPool(arguments[0]);
      RedisTemplate<String, String> redis = pool.template();
      List<Runnable> calls =
          List.of(
              () -> redis.execute(commands -> commands.get("k")),
              () -> redis.executeTransaction(all -> all.incr("n")),
              () -> redis.opsForValue().get("k"),
              () -> redis.opsForList().leftPop("queue", Duration.ofSeconds(1)),
              () -> useEveryPlace(pool, 1));
      for (Runnable call : calls) {
        call.run();
        Thread deep = new Thread(null, () -> retryUpwards(call, 0), "deep", 256 << 10);
        deep.start();
        deep.join();
        useEveryPlace(pool, CAP);
      }
      calls.forEach(Runnable::run);
      System.out.println("> recovered");
    }

    private static void retryUpwards(Runnable call, int depth) {
      try {
        retryUpwards(call, depth + 1);
      } catch (StackOverflowError e) {
        if (depth % FRAMES_PER_TRY != 0) {
          throw e;
        }
        call.run();
      }
    }
  }

  /** Fills the heap for a while under load. */
  public static final class Exhausting {
    private static volatile Object @Nullable [] hog;
    private static volatile boolean stopped;

    private Exhausting() {}

    public static void main(String[] arguments) throws InterruptedException {
      CisternRedis pool = smallPool(arguments[0]);
      RedisTemplate<String, String> redis = pool.template();
      Semaphore heard = new Semaphore(0);
      redis.subscribe("news", (channel, message) -> heard.release());
      Consumer<Boolean> call =
          plain -> {
            Object unused = plain ? redis.hasKey("k") : redis.execute(all -> all.get("k"));
          };
      List<Thread> callers = new ArrayList<>();
      for (boolean plain : List.of(true, true, false, false)) {
        call.accept(plain);
        callers.add(new Thread(() -> repeat(() -> call.accept(plain))));
      }
      callers.forEach(Thread::start);
      Thread.sleep(300);
      fillHeap();
      Thread.sleep(1200);
      hog = null;
      stopped = true;
      eventually(
          () -> {
            assertThat(callers).noneMatch(Thread::isAlive);
            useEveryPlace(pool, CAP - 1);
            redis.convertAndSend("news", "m");
            assertThat(heard.tryAcquire(100, TimeUnit.MILLISECONDS)).isTrue();
          });
      useEveryPlace(smallPool(arguments[0]), CAP);
      System.out.println("> recovered");
    }

    private static void repeat(Runnable call) {
      while (!stopped) {
        try {
          call.run();
        } catch (RuntimeException | Error whileTheHeapIsFull) {
          Thread.onSpinWait();
        }
      }
    }

    private static void fillHeap() {
      for (int size = 1 << 16; size > 0; ) {
        try {
          hog = new Object[] {hog, new byte[size]};
        } catch (OutOfMemoryError full) {
          size /= 4;
        }
      }
    }
  }

  private static void assertRecovers(Class<?> program, Path folder) {
    String output =
        Programs.run(
            folder,
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx32m",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                program.getName(),
                server.url()));
    assertThat(output).contains("> recovered");
  }

  @Test
  void aStackOverflowInACallCostsNoPlace(@TempDir Path folder) {
    admin.rpush("queue", "a", "b", "c", "d", "e");
    assertRecovers(Overflowing.class, folder);
  }

  @Test
  void anErrorThatEscapesFromItsTasksEndsNoSharedThread() throws Exception {
    var redis = pool("maxWaitMillis=2000").template();
    redis.opsForValue().set("k", "v");
    ClientResources shared = closing(new LettuceResources(false)).get();
    List<EventExecutor> loops = new ArrayList<>();
    shared.eventExecutorGroup().forEach(loops::add);
    var group = shared.eventLoopGroupProvider().allocate(Transports.eventLoopGroupClass());
    group.forEach(loops::add);
    shared.eventLoopGroupProvider().release(group, 0, 0, TimeUnit.SECONDS);
    Logger netty = Logger.getLogger(AbstractEventExecutor.class.getName());
    netty.setFilter(
        entry -> {
          throw new OutOfMemoryError("no memory to log a task's failure");
        });
    closing(() -> netty.setFilter(null));
    for (EventExecutor loop : loops) {
      loop.execute(
          () -> {
            throw new OutOfMemoryError("in a task");
          });
      assertThat(loop.submit(loop::isShuttingDown).get(10, TimeUnit.SECONDS)).isFalse();
    }
    assertThat(logged).filteredOn(line -> line.contains("goes on after")).hasSameSizeAs(loops);
    eventually(() -> assertThat(redis.opsForValue().get("k")).isEqualTo("v"));
  }

  @Test
  void poolsWorkAgainAfterTheHeapWasFull(@TempDir Path folder) {
    assertRecovers(Exhausting.class, folder);
  }
}
