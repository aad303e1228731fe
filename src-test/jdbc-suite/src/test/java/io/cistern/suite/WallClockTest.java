package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.test.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs a pool in a JVM whose time of day libfaketime reads from a file. */
class WallClockTest {
  @Test
  void aJumpOfTheWallClockChangesNothing(@TempDir Path folder) throws Exception {
    Files.writeString(folder.resolve("offset"), "+0");
    String output =
        Programs.run(
            folder,
            List.of(
                Programs.find("faketime", "faketime"),
                "-m",
                "--exclude-monotonic",
                "-f",
                "+0",
                "env",
                "-u",
                "FAKETIME",
                "FAKETIME_TIMESTAMP_FILE=offset",
                "FAKETIME_NO_CACHE=1",
                "FAKETIME_FORCE_MONOTONIC_FIX=0",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                Traveller.class.getName()));
    assertThat(output).contains("came through");
  }

  public static final class Traveller extends PoolFixture {
    private Traveller() {
      super(h2());
    }

    public static void main(String[] arguments) throws Exception {
      Traveller traveller = new Traveller();
      traveller.travel();
      traveller.closePool();
      System.out.println("came through");
      System.exit(0);
    }

    private void travel() throws Exception {
      database.execute("select 1");
      start("maxTotal=2", "maxWaitMillis=2000", "removeAbandonedOnMaintenance=true");
      warm(2);
      long created = mbean.getCreatedCount();
      try (Connection held = pool.getConnection()) {
        jump(400);
        awaitSuspicion();
        mbean.evict();
        try (Connection last = pool.getConnection()) {
          assertThat(query(last, "select 1")).isEqualTo("1");
          waitsItsTimeDespiteAJumpTo(800);
          waitsItsTimeDespiteAJumpTo(-400);
        }
        assertThat(query(held, "select 1")).isEqualTo("1");
      }
      assertThat(mbean.getCreatedCount()).isEqualTo(created);
      assertThat(mbean.getLeakCount()).isZero();
    }

    private void waitsItsTimeDespiteAJumpTo(int days) throws Exception {
      long asked = System.nanoTime();
      Future<Connection> waiter = threads.submit(() -> pool.getConnection());
      eventually(() -> assertThat(waiter.isDone() || mbean.getNumWaiters() == 1).isTrue());
      jump(days);
      assertThatThrownBy(waiter::get).hasCauseInstanceOf(SQLTransientConnectionException.class);
      assertThat(Duration.ofNanos(System.nanoTime() - asked))
          .isBetween(Duration.ofSeconds(2), Duration.ofSeconds(30));
    }

    private static void jump(int days) throws IOException {
      long before = System.currentTimeMillis();
      Files.move(
          Files.writeString(Path.of("next"), "%+dd".formatted(days)),
          Path.of("offset"),
          java.nio.file.StandardCopyOption.ATOMIC_MOVE);
      assertThat(Duration.ofMillis(System.currentTimeMillis() - before).abs())
          .isGreaterThan(Duration.ofDays(300));
    }
  }
}
