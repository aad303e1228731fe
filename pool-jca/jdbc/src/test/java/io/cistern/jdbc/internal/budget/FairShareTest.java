package io.cistern.jdbc.internal.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.internal.dialect.MemberRegistry.Entry;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class FairShareTest {
  private static Entry member(long id, int claim, int wanted) {
    return new Entry(id, 1, 100, claim, wanted, 0);
  }

  @Test
  void smallWantsAreMetAndTheRestIsDividedEvenly() {
    List<Entry> members = List.of(member(1, 0, 2), member(2, 0, 50), member(3, 20, 50));
    assertThat(FairShare.divide(20, members, Set.of())).containsExactly(2, 9, 9);
  }

  @Test
  void idleConnectionsStayOnlyInRoomThatNobodyWants() {
    List<Entry> members = List.of(member(1, 10, 0), member(2, 2, 0), member(3, 0, 12));
    assertThat(FairShare.divide(30, members, Set.of())).containsExactly(10, 2, 12);
    assertThat(FairShare.divide(18, members, Set.of())).containsExactly(4, 2, 12);
    assertThat(FairShare.divide(10, members, Set.of())).containsExactly(0, 0, 10);
  }

  @Test
  void anOddPlaceStaysWhereItIs() {
    List<Entry> members = List.of(member(1, 5, 50), member(2, 6, 50));
    assertThat(FairShare.divide(11, members, Set.of())).containsExactly(5, 6);
  }

  @Test
  void othersShareWhatAFixedMemberLeaves() {
    List<Entry> members = List.of(member(1, 14, 50), member(2, 6, 50), member(3, 0, 50));
    assertThat(FairShare.divide(20, members, Set.of(1L))).containsExactly(14, 3, 3);
  }

  @Test
  void nobodyGetsAnythingWithoutRoom() {
    assertThat(FairShare.divide(-2, List.of(member(1, 3, 5)), Set.of())).containsExactly(0);
  }
}
