package io.cistern.internal.engine;

import java.util.function.Consumer;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The engine's rules, over many random lives. Besides what each test names, every step is checked:
 * nothing is lent twice, stale or cleared, no cap is passed, nothing is closed twice or under its
 * borrower, and no connection idles beside a waiter.
 */
class SimulationTest {
  private static final long FIRST_SEED = Long.getLong("simulation.seed", 0);
  private static final long LIVES = Long.getLong("simulation.lives", 500);

  /** Silenced, since the simulation provokes warnings by the thousand. */
  private static final Logger LOG = Logger.getLogger("io.cistern");

  @BeforeAll
  static void silence() {
    LOG.setUseParentHandlers(false);
  }

  @AfterAll
  static void speakAgain() {
    LOG.setUseParentHandlers(true);
  }

  @Test
  void onceTheFaultsEndEveryWaiterIsServedAndNoCapacityIsLost() {
    afterEachStorm(
        life -> {
          life.calm();
          life.assertThatEveryWaiterIsServed();
          life.assertThatTheWholeCapCanBeBorrowed();
        });
  }

  @Test
  void aPoolThatNobodyUsesComesToRestAndItsKeysRetire() {
    afterEachStorm(
        life -> {
          life.calm();
          life.assertThatItComesToRest();
        });
  }

  @Test
  void closingAtAnyMomentClosesEveryConnectionOnce() {
    afterEachStorm(Simulation::assertThatClosingLeavesNothing);
  }

  @ParameterizedTest
  @EnumSource(FloodSimulation.Flood.class)
  void besideAFloodAHealthyKeyIsServedInBoundedTimeAndKeepsItsRate(FloodSimulation.Flood flood) {
    inEachBusyLife(flood, FloodSimulation::assertThatHealthyKeysAreUndisturbed);
  }

  @Test
  void theServersOwnLimitIsSharedFairly() {
    inEachBusyLife(
        FloodSimulation.Flood.KEYS_ARE_REFUSED,
        FloodSimulation::assertThatTheServersLimitIsSharedFairly);
  }

  private static void inEachBusyLife(FloodSimulation.Flood flood, Consumer<FloodSimulation> check) {
    for (long seed = FIRST_SEED; seed < FIRST_SEED + Math.max(1, LIVES / 50); seed++) {
      try (FloodSimulation life = new FloodSimulation(seed, flood)) {
        check.accept(life);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("With -Dsimulation.seed=" + seed + ": " + e.getMessage(), e);
      }
    }
  }

  private static void afterEachStorm(Consumer<Simulation> ending) {
    for (long seed = FIRST_SEED; seed < FIRST_SEED + LIVES; seed++) {
      Simulation life = new Simulation(seed);
      try {
        life.storm();
        ending.accept(life);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError(
            "With -Dsimulation.seed=" + seed + ": " + e.getMessage() + "\n" + life, e);
      }
    }
  }
}
