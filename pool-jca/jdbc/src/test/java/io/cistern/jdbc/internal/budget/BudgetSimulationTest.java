package io.cistern.jdbc.internal.budget;

import static io.cistern.jdbc.internal.budget.SimulatedDatabase.millis;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Members on a fake clock, with seeded leases, logins and interleavings. After each 10 ms the
 * simulated server's own count of sessions is checked against the cap.
 */
class BudgetSimulationTest {
  private static final int TICK_MILLIS = 10;

  private final List<SimulatedJvm> members = new ArrayList<>();
  private SimulatedDatabase database;
  private Random random;
  private int cap;

  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("budget.seeds", 20));
  }

  @Test
  void twoHundredMembersKeepTheCapAndItsTimes() {
    start(Long.getLong("budget.seed", 1), 1000, 200);
    measureTraffic("idle");

    SimulatedJvm lone = members.get(7);
    lone.load = 2000;
    within(2000, "a lone member has all the room", () -> lone.connections() == 750);

    members.forEach(member -> member.load = 10);
    within(2000, "all have fair shares", this::isFair);
    run(1000);
    measureTraffic("all short of room");

    members.forEach(member -> member.load = random.nextInt(10) == 0 ? 100 : random.nextInt(3));
    within(2000, "the shares follow the load", this::isFair);

    checkJoinKillAndFreeze();
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void eightMembersKeepTheCapAndItsTimes(long seed) {
    start(seed, 40, 8);
    for (int round = 0; round < 5; round++) {
      members.forEach(member -> member.load = random.nextBoolean() ? random.nextInt(30) : 0);
      within(2000, "the shares follow the load", this::isFair);
    }
    members.get(0).load = 40;
    members.get(1).load = 40;
    within(2000, "the shares follow the load", this::isFair);
    checkJoinKillAndFreeze();
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void membersThatDisagreeStayWithinTheLargerCapWhateverHappens(long seed) {
    start(seed, 60, 0);
    join(60, 0);
    run(100);
    for (int event = 0; event < 40; event++) {
      SimulatedJvm member = members.get(random.nextInt(members.size()));
      switch (random.nextInt(8)) {
        case 0, 1 -> {
          // Nothing can count a login before it is made, and a full cap has room for only one.
          if (members.stream().allMatch(each -> each.admission == Member.Admission.ADMITTED)) {
            join(random.nextBoolean() ? 60 : 40, random.nextInt(40));
          }
        }
        case 2 -> {
          if (members.size() > 1) {
            kill(member);
          }
        }
        // Only the members of the moment know of a frozen login, and here they may all be killed.
        case 3 -> member.frozen = !member.frozen && !member.isLoggingIn();
        case 4 -> {
          // The others must have seen the sessions that are to outlive their control connection.
          run(1200);
          if (members.stream().anyMatch(other -> other != member && !other.frozen)
              && !member.frozen) {
            member.loseControlConnection();
          }
        }
        default -> member.load = random.nextInt(60);
      }
      run(100 + random.nextInt(1500));
    }
    members.forEach(member -> member.load = 1);
    run(12_000);
    for (SimulatedJvm member : members) {
      member.frozen = false;
      run(100);
      long served = member.served;
      within(12_000, "each member serves again", () -> member.served > served);
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aMemberThatCannotRejoinKeepsItsConnectionsAndNobodyTakesTheirRoom(long seed) {
    start(seed, 40, 2);
    members.forEach(member -> member.load = 40);
    within(2000, "both have half", this::isFair);
    run(1200);
    SimulatedJvm cutOff = members.get(0);
    cutOff.mayJoin = false;
    cutOff.loseControlConnection();
    run(2000);
    SimulatedJvm newcomer = join(40, 40);
    run(20_000);
    assertThat(cutOff.connections()).isEqualTo(18);
    assertThat(newcomer.connections()).isEqualTo(9);
    assertThat(database.terminated).isZero();

    cutOff.mayJoin = true;
    within(2000, "all three have a third", this::isFair);
  }

  @Test
  void othersShareWhatIsLeftBesideAMemberWhoseConnectionsDoNotComeBack() {
    start(1, 40, 3);
    SimulatedJvm slow = members.get(0);
    slow.longestLeaseMillis = 100_000_000;
    slow.load = 25;
    members.get(1).load = 40;
    members.get(1).frozen = true;
    run(1000);
    members.get(1).frozen = false;
    run(1000);
    members.get(2).load = 40;
    within(2000, "the rest is halved", () -> members.get(2).connections() == 5);
    assertThat(slow.connections()).isEqualTo(25);
  }

  @Test
  void theSessionsOfAMemberThatFrozeWhileLoggingInStayCounted() {
    start(1, 40, 2);
    SimulatedJvm frozen = members.get(0);
    frozen.load = 10;
    within(2000, "logins begin", frozen::isLoggingIn);
    frozen.frozen = true;
    members.get(1).load = 40;
    run(20_000);
    assertThat(members.get(1).connections()).isEqualTo(27);
    frozen.kill();
    within(2000, "their room is used", () -> members.get(1).connections() == 37);
  }

  @Test
  void aFrozenMemberIsLeftAloneWhileNobodyNeedsItsRoom() {
    start(1, 40, 2);
    members.forEach(member -> member.load = 10);
    run(2000);
    members.get(0).frozen = true;
    run(60_000);
    assertThat(database.terminated).isZero();
    members.get(1).load = 40;
    within(2000, "the room is taken", () -> members.get(1).connections() == 37);
  }

  @Test
  void aCapThatIsTooSmallTurnsOnlyTheLastMemberAway() {
    start(1, 10, 4);
    members.forEach(member -> member.load = 5);
    run(1000);
    SimulatedJvm fifth = join(10, 5);
    run(3000);
    assertThat(fifth.admission).isEqualTo(Member.Admission.TOO_MANY_MEMBERS);
    assertThat(members.subList(0, 4)).allMatch(member -> member.connections() == 1);
    kill(members.get(0));
    within(2000, "the fifth member serves", () -> fifth.served > 0);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void membersThatLogInTogetherPassAFullCapOnlyByWhatTheHeadroomLacks(int newcomers) {
    start(1, 12, 1);
    members.get(0).load = 40;
    within(2000, "one member has all the room", () -> members.get(0).connections() == 9);
    cap = 12 - FairShare.headroom(12, 1) + newcomers;
    for (int i = 0; i < newcomers; i++) {
      join(12, 1);
    }
    within(5000, "all serve", () -> members.stream().allMatch(member -> member.served > 0));
    assertThat(database.mostSessions).isEqualTo(cap);

    cap = 10;
    database.mostSessions = 0;
    members.forEach(member -> member.load = 40);
    run(2000);
  }

  @Test
  void theSmallestHeadroomHoldsANewMemberThatWatchesHosts() {
    start(1, 9, 0);
    join(9, 40).watchesHosts = true;
    run(2000);
    SimulatedJvm newcomer = join(9, 40);
    newcomer.watchesHosts = true;
    within(2000, "the new member serves", () -> newcomer.served > 0);
    assertThat(database.mostSessions).isEqualTo(9);
  }

  private void checkJoinKillAndFreeze() {
    SimulatedJvm newcomer = join(cap, 40);
    within(1000, "a new member serves", () -> newcomer.served > 0);
    within(2000, "a new member has its share", this::isFair);
    run(1000);

    kill(newcomer);
    within(2000, "a killed member's room is used", this::isFair);

    SimulatedJvm frozen =
        members.stream().filter(each -> each.load >= 40).findFirst().orElseThrow();
    frozen.frozen = true;
    members.remove(frozen);
    within(15_000, "a frozen member's room is used", this::isFair);
    frozen.frozen = false;
    members.add(frozen);
    run(100);
    within(2000, "a thawed member has its share again", this::isFair);
  }

  private void start(long seed, int limit, int count) {
    database = new SimulatedDatabase(seed);
    random = database.random;
    cap = limit;
    database.betweenStatements =
        () -> {
          if (random.nextInt(Math.max(10, members.size())) == 0) {
            members.get(random.nextInt(members.size())).runControl();
          }
        };
    while (members.size() < count) {
      join(limit, 0);
      run(TICK_MILLIS);
    }
    run(1500);
  }

  private SimulatedJvm join(int limit, int load) {
    SimulatedJvm member = new SimulatedJvm(database, limit, load);
    members.add(member);
    return member;
  }

  private void kill(SimulatedJvm member) {
    member.kill();
    members.remove(member);
  }

  /**
   * Whether all room that is wanted is in use, and nobody who is short has two fewer than another.
   */
  private boolean isFair() {
    int inUse = 0;
    int most = 0;
    int leastOfTheShort = Integer.MAX_VALUE;
    for (SimulatedJvm member : members) {
      int used = Math.min(member.load, member.connections());
      inUse += used;
      most = Math.max(most, used);
      leastOfTheShort = used < member.load ? Math.min(leastOfTheShort, used) : leastOfTheShort;
    }
    return leastOfTheShort == Integer.MAX_VALUE
        || (inUse == FairShare.capacity(cap, 1) - members.size() && most - leastOfTheShort <= 1);
  }

  private void within(int millis, String what, BooleanSupplier condition) {
    int waited = 0;
    for (; !condition.getAsBoolean(); waited += TICK_MILLIS) {
      assertThat(waited).as(what).isLessThan(millis);
      run(TICK_MILLIS);
    }
    if (members.size() >= 100) {
      System.out.printf("%d members: %s after %d ms%n", members.size(), what, waited);
    }
  }

  private void run(int millis) {
    for (int passed = 0; passed < millis; passed += TICK_MILLIS) {
      database.advance(millis(TICK_MILLIS));
      members.forEach(SimulatedJvm::tick);
      assertThat(database.mostSessions).as("sessions").isLessThanOrEqualTo(cap);
    }
  }

  private void measureTraffic(String state) {
    database.statements = 0;
    database.entryReadings = 0;
    database.sessionReadings = 0;
    run(5000);
    System.out.printf(
        "%d members, %s: %d statements a second, of which %d read the entries and %d the sessions%n",
        members.size(),
        state,
        database.statements / 5,
        database.entryReadings / 5,
        database.sessionReadings / 5);
    assertThat(database.statements / 5).isLessThanOrEqualTo(7L * members.size());
    assertThat(database.entryReadings / 5).isLessThanOrEqualTo(2L * members.size());
  }
}
