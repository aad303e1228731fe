package io.cistern.concurrency;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionResult;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionResultKt;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.kotlinx.lincheck.util.ExceptionResult;
import org.jetbrains.lincheck.datastructures.ManagedStrategyGuarantee;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.verifier.Verifier;

/** Has Lincheck switch threads at the engine's reads and writes, fewest switches first. */
final class ModelChecks {
  private ModelChecks() {}

  /** Returns two threads that call one method each. */
  static ExecutionScenario pair(Class<?> type, String first, String second)
      throws NoSuchMethodException {
    List<List<Actor>> threads =
        List.of(
            List.of(new Actor(type.getMethod(first), List.of())),
            List.of(new Actor(type.getMethod(second), List.of())));
    return new ExecutionScenario(List.of(), threads, List.of(), null);
  }

  static ModelCheckingOptions options() {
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
        .addGuarantee(unswitched("Race|Races.*|RandomOperationsTest.*", "verdict"));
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
}
