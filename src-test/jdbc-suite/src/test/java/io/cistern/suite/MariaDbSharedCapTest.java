package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MariaDbSharedCapTest extends SharedCapContract {
  MariaDbSharedCapTest() {
    super(mariaDb());
  }

  @Override
  void createUser() {
    database.execute(
        "create user " + user + " identified by '" + database.password() + "'",
        "grant select on cistern.* to " + user);
  }

  @Override
  String sessionsOfUser() {
    return "from information_schema.processlist where user = '" + user + "'";
  }

  @Override
  String sleep(double seconds) {
    return "select sleep(" + seconds + ")";
  }

  @Override
  void endOldestSession() {
    database.execute("kill " + database.query("select min(id) " + sessionsOfUser()));
  }

  @Test
  void aPoolInOracleModeJoinsAndReadsTheStoredCode() throws Exception {
    startMember(12, "dataSource.sessionVariables=sql_mode=ORACLE");
    assertThat(query("select @@sql_mode")).contains("ORACLE");
    assertThat(mbean.getNumMembers()).isEqualTo(1);
    pool.close();
    assertThat(String.join("", log)).doesNotContain("cannot read");
  }

  @Test
  void membersWithEitherDriverShareOneCap() throws Exception {
    startMember(12);
    warm(9);
    hold(member(12, "url=" + directUrl().replace("jdbc:mariadb:", "jdbc:mysql:")), 7);
    eventually(() -> assertThat(mbean.getNumTotal()).isEqualTo(1));
    assertThat(sessions.most()).isLessThanOrEqualTo(12);
  }
}
