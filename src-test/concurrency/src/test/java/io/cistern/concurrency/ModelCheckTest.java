package io.cistern.concurrency;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionResult;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionResultKt;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.kotlinx.lincheck.util.ExceptionResult;
import org.jetbrains.lincheck.datastructures.ManagedStrategyGuarantee;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.verifier.Verifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Has Lincheck switch threads at the engine's reads and writes, fewest switches first. */
@Timeout(value = 2, unit = TimeUnit.HOURS) // For the long form. Lincheck ends a hang itself.
class ModelCheckTest {
  static Stream<Class<?>> races() {
    return Stream.of(Races.class.getClasses()).sorted(Comparator.comparing(Class::getName));
  }

  @ParameterizedTest
  @MethodSource("races")
  void eachInterleavingOfARaceIsSound(Class<?> race) throws Exception {
    List<List<Actor>> threads =
        List.of(
            List.of(new Actor(race.getMethod("first"), List.of())),
            List.of(new Actor(race.getMethod("second"), List.of())));
    options()
        .iterations(0)
        .invocationsPerIteration(Effort.scale(300))
        .addCustomScenario(new ExecutionScenario(List.of(), threads, List.of(), null))
        .check(race);
  }

  @Test
  void anyOperationsOnThreeThreadsAreSound() {
    options()
        .threads(3)
        .actorsBefore(0)
        .actorsPerThread(2)
        .actorsAfter(0)
        .iterations(Effort.scale(10))
        .invocationsPerIteration(Effort.scale(30))
        .check(Melee.class);
  }

  private static ModelCheckingOptions options() {
    return new ModelCheckingOptions()
        .verifier(NothingThrown.class)
        .minimizeFailedScenario(false)
        .loopIterationsBeforeThreadSwitch(4)
        // ReentrantLock retries up to 127 times between parks, which is no livelock.
        .loopBound(1000)
        .addGuarantee(
            unswitched(
                "Histogram|Counters|Limits|NodeList.*|OpenQueues.*|ConnectBudget|Backoff", ".*"))
        .addGuarantee(unswitched("BorrowFailure.*|Occupancy.*|PoolView", ".*"))
        .addGuarantee(unswitched("CapacityAllocator", "nextTurns|mayOpen|update"))
        .addGuarantee(unswitched("PoolRuntime", "requireStack"))
        .addGuarantee(unswitched("Race|Races.*|ModelCheckTest.*", "verdict"));
  }

  /** Spends no switches inside methods that only count, or only read what the lock guards. */
  private static ManagedStrategyGuarantee unswitched(String classes, String methods) {
    Predicate<String> isClass =
        Pattern.compile("io\\.cistern.*\\.(" + classes + ")").asMatchPredicate();
    Map<String, Boolean> known = new ConcurrentHashMap<>();
    return forClasses(name -> known.computeIfAbsent(name, isClass::test))
        .methods(Pattern.compile(methods).asMatchPredicate()::test)
        .ignore();
  }

  /** A pool has no sequential model: {@link Race#isSound} judges what is left. */
  public static final class NothingThrown implements Verifier {
    public NothingThrown(Class<?> unusedSpecification) {}

    @Override
    public boolean verifyResults(ExecutionScenario scenario, ExecutionResult results) {
      return ExecutionResultKt.getAllResults(results).stream()
          .noneMatch(ExceptionResult.class::isInstance);
    }
  }

  /** All operations, for Lincheck to combine at random. */
  public static class Melee extends Race {
    public Melee() {
      super(TWO);
      open("a");
    }

    @Operation
    public void borrow() {
      use("a");
    }

    @Operation
    public void borrowOtherKey() {
      use("b");
    }

    @Operation
    public void reset() {
      useAndReset("a");
    }

    @Operation
    public void timeOut() {
      useWithoutWaiting("a");
    }

    @Operation
    public void interrupt() {
      useInterrupted("b");
    }

    @Operation(runOnce = true)
    public void clearAll() {
      clear();
    }

    @Operation
    public void grow() {
      resize(TWO);
    }

    @Operation
    public void shrink() {
      resize(ONE);
    }

    @Operation
    public void revoke() {
      pool.closeConnection(1);
    }

    @Operation(runOnce = true)
    public void keepHouse() {
      pass(Duration.ofSeconds(1));
      runtime.tick();
      pool.evict();
    }

    @Operation(runOnce = true)
    public void shutDown() {
      close();
    }
  }
}
