package io.cistern.concurrency;

import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Has Lincheck interleave the pairs in {@link Races}. Two JVMs take half of the pairs each. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(value = 2, unit = TimeUnit.HOURS) // For the long form. Lincheck ends a hang itself.
abstract class RaceContract {
  abstract List<Class<?>> half(List<Class<?>> races, int middle);

  List<Class<?>> races() {
    List<Class<?>> all =
        Stream.of(Races.class.getClasses()).sorted(Comparator.comparing(Class::getName)).toList();
    return half(all, all.size() / 2);
  }

  @ParameterizedTest
  @MethodSource("races")
  void eachInterleavingOfARaceIsSound(Class<?> race) throws Exception {
    ModelChecks.options()
        .iterations(0)
        .invocationsPerIteration(Effort.scale(300))
        .addCustomScenario(ModelChecks.pair(race, "first", "second"))
        .check(race);
  }
}
