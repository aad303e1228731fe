package io.cistern.jdbc.internal.failover;

import static io.cistern.jdbc.internal.dialect.ServerRole.READ_ONLY;
import static io.cistern.jdbc.internal.dialect.ServerRole.REPLICA;
import static io.cistern.jdbc.internal.dialect.ServerRole.WRITABLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.internal.dialect.ServerRole;
import io.cistern.mbeans.HostStatus;
import java.util.List;
import org.junit.jupiter.api.Test;

class ElectionTest {
  private final Host a = new Host("a");
  private final Host b = new Host("b");
  private final Host c = new Host("c");
  private final List<Host> hosts = List.of(a, b, c);
  private final Election election = new Election(hosts);
  private long now;

  private void says(Host host, ServerRole role) {
    now += 2;
    host.answered(role, null, now - 1, now);
    election.update();
  }

  private void fails(Host host, Host.Contact how) {
    host.failed(how, "no", ++now);
    election.update();
  }

  private void silent(Host host, int ticks) {
    for (int i = 0; i < ticks; i++) {
      hosts.forEach(each -> each.tick(each.equals(host)));
      election.update();
    }
  }

  private void startOnA() {
    says(a, WRITABLE);
    says(b, REPLICA);
    says(c, REPLICA);
    assertThat(election.primary()).isEqualTo(a);
  }

  @Test
  void theFirstChoiceWaitsALittleForAHostThatMayBeWritableToo() {
    says(a, WRITABLE);
    says(b, REPLICA);
    silent(c, Election.FIRST_CHOICE_TICKS - 1);
    assertThat(election.primary()).isNull();
    silent(c, 1);
    assertThat(election.primary()).isEqualTo(a);
  }

  @Test
  void aSilentPrimaryIsLeftOnlyForAPromotedHost() {
    startOnA();
    silent(a, 1000);
    assertThat(election.primary()).isEqualTo(a);
    says(b, WRITABLE);
    assertThat(election.primary()).isEqualTo(b);
    assertThat(election.disputed()).isEmpty();
  }

  @Test
  void twoPromotedHostsAreNotChosenBetween() {
    startOnA();
    says(b, WRITABLE);
    says(c, WRITABLE);
    fails(a, Host.Contact.FAILED);
    assertThat(election.primary()).isEqualTo(a);
    assertThat(election.disputed()).containsExactly(b, c);
    says(b, REPLICA);
    assertThat(election.primary()).isEqualTo(c);
  }

  @Test
  void aHiccupOrAFullServerDoesNotHandThePoolToARival() {
    startOnA();
    says(b, WRITABLE);
    says(a, WRITABLE);
    assertThat(election.disputed()).containsExactly(b);
    fails(a, Host.Contact.NO_LOGIN);
    silent(a, Election.RIVAL_TICKS - 1);
    assertThat(election.primary()).isEqualTo(a);
    silent(a, 1);
    assertThat(election.primary()).isEqualTo(b);
  }

  @Test
  void aFormerPrimaryHasNoClaimUntilItHasBeenAReplica() {
    startOnA();
    fails(a, Host.Contact.FAILED);
    says(b, WRITABLE);
    says(a, WRITABLE);
    fails(b, Host.Contact.FAILED);
    assertThat(election.primary()).isEqualTo(b);
    assertThat(election.disputed()).containsExactly(a);
    says(a, REPLICA);
    says(a, WRITABLE);
    assertThat(election.primary()).isEqualTo(a);
  }

  @Test
  void anOperatorGoesBackByMakingThePrimaryReadOnly() {
    startOnA();
    fails(a, Host.Contact.FAILED);
    says(b, WRITABLE);
    says(a, WRITABLE);
    says(b, READ_ONLY);
    assertThat(election.primary()).isEqualTo(a);
    assertThat(election.disputed()).isEmpty();
  }

  @Test
  void aLoginThatIsReadOnlyEverywhereGoesToTheHostThatIsNoReplica() {
    says(a, REPLICA);
    says(b, READ_ONLY);
    says(c, REPLICA);
    assertThat(election.primary()).isEqualTo(b);
  }

  @Test
  void metricsKnowEveryStateOfAHost() {
    assertThat(HostStatus.ROLES).contains(a.state());
    silent(a, Host.SILENT_TICKS);
    assertThat(HostStatus.ROLES).contains(a.state());
    fails(a, Host.Contact.FAILED);
    assertThat(HostStatus.ROLES).contains(a.state());
    for (ServerRole role : ServerRole.values()) {
      assertThat(HostStatus.ROLES).contains(role.name());
    }
  }
}
