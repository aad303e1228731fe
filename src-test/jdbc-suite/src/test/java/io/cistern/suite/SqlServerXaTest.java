package io.cistern.suite;

import static io.cistern.suite.PoolFixture.execute;
import static io.cistern.suite.PoolFixture.query;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.microsoft.sqlserver.jdbc.SQLServerXADataSource;
import io.cistern.test.TdsSession;
import io.cistern.test.TdsStub;
import io.cistern.test.TdsStub.Request;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** XA branches through Microsoft's real driver, against a stub of SQL Server's protocol. */
class SqlServerXaTest extends VendorFixture {
  private static final String INSERT = "insert into t values (1)";

  private final TdsStub stub = TdsStub.start();
  private DataSource source;

  @AfterEach
  void stopStub() throws IOException {
    closePools();
    stub.close();
  }

  @Override
  List<String> address() {
    return List.of(
        "url=" + stub.url(),
        "password=" + TdsStub.PASSWORD,
        "dataSourceClassName=" + SQLServerXADataSource.class.getName());
  }

  private XAResource inBranch(Xid branch, PoolFixture.Work work) throws Exception {
    source = source == null ? deploy() : source;
    server.begin(branch);
    try (Connection connection = source.getConnection()) {
      work.run(connection);
    } finally {
      server.leave();
    }
    return server.enlisted.get(0).getXAResource();
  }

  private XAResource inBranch(Xid branch, String... sql) throws Exception {
    return inBranch(branch, connection -> execute(connection, sql));
  }

  private List<String> sent() {
    return stub.takeRequests().stream().map(Request::sql).toList();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void branchesArePreparedAndCommittedOnOneConnection(boolean autoCommit) throws Exception {
    source = deploy("defaultAutoCommit=" + autoCommit);
    for (int round = 0; round < 3; round++) {
      Xid branch = new RandomXid();
      XAResource resource = inBranch(branch, INSERT);
      assertThat(resource.prepare(branch)).isEqualTo(XAResource.XA_OK);
      assertThat(stub.stored()).hasSize(round);
      resource.commit(branch, false);
      assertThat(stub.stored()).hasSize(round + 1);
      assertThat(sent())
          .filteredOn(sql -> !sql.contains("isolation"))
          .endsWith("xa_start", "enlist", INSERT, "xa_end", "defect", "xa_prepare", "xa_commit");
    }
    assertThat(stub.logins()).as("the connection and its control connection").isEqualTo(2);
  }

  @Test
  void aBranchThatOnlyReadVotesSoAndFreesItsConnection() throws Exception {
    assertThat(inBranch(xid, "select 1").prepare(xid)).isEqualTo(XAResource.XA_RDONLY);
    assertThat(query(source, "select 1")).isEqualTo("1");
    assertThat(sent()).contains("xa_prepare").doesNotContain("xa_commit", "xa_rollback");
    assertThat(stub.logins()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRollbackStoresNothingAndLeavesAutocommitOn(boolean prepared) throws Exception {
    XAResource resource = inBranch(xid, "delete from t");
    if (prepared) {
      resource.prepare(xid);
    }
    resource.rollback(xid);
    try (Connection connection = source.getConnection()) {
      execute(connection, INSERT);
    }
    assertThat(stub.stored()).containsExactly(INSERT);
    assertThat(stub.logins()).isEqualTo(2);
  }

  @Test
  void recoveryCommitsABranchThatOutlivedItsPool() throws Exception {
    inBranch(xid, INSERT).prepare(xid);
    closePools();
    source = null;
    Xid later = new RandomXid();
    XAResource resource = inBranch(later, "select 1");
    resource.commit(later, true);

    Xid[] found = resource.recover(XAResource.TMSTARTRSCAN);
    assertThat(found)
        .extracting(Xid::getGlobalTransactionId)
        .containsExactly(xid.getGlobalTransactionId());
    assertThat(stub.stored()).isEmpty();
    resource.commit(found[0], false);
    assertThat(stub.stored()).containsExactly(INSERT);
    assertThat(resource.recover(XAResource.TMSTARTRSCAN)).isEmpty();
  }

  @Test
  void aResetThatWaitsForARequestDoesNotUndoTheNextBranch() throws Exception {
    inBranch(xid, "exec p", INSERT).commit(xid, true);
    Xid next = new RandomXid();
    stub.takeRequests();
    inBranch(next, INSERT).commit(next, true);
    assertThat(stub.takeRequests())
        .filteredOn(Request::reset)
        .containsExactly(new Request("enlist", true));
    assertThat(stub.stored()).hasSize(2);
    assertThat(stub.logins()).isEqualTo(2);
  }

  @Test
  void theModesOfAnEarlierBorrowerDoNotReachABranch() throws Exception {
    source = deploy();
    try (Connection connection = source.getConnection()) {
      connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
      connection.setAutoCommit(false);
      execute(connection, INSERT);
      connection.commit();
    }
    stub.takeRequests();
    inBranch(xid, INSERT).rollback(xid);
    List<String> sent = sent();
    assertThat(sent.subList(sent.indexOf("enlist"), sent.indexOf("defect")))
        .noneMatch(sql -> sql.contains("COMMIT TRAN") || sql.contains("serializable"));
    assertThat(stub.stored()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aBranchThatTheServerHasUndoneIsNotPrepared(boolean silently) throws Exception {
    stub.on("quiet_proc", TdsSession::rollBack);
    stub.on(
        "failing",
        session -> {
          session.fail(245, 16);
          session.rollBack();
        });
    XAResource resource =
        inBranch(
            xid,
            connection -> {
              execute(connection, INSERT);
              if (silently) {
                execute(connection, "exec quiet_proc");
              } else {
                assertThatThrownBy(() -> execute(connection, "delete from failing"))
                    .isInstanceOf(SQLException.class);
              }
            });
    assertThatThrownBy(() -> resource.prepare(xid))
        .isInstanceOfSatisfying(
            XAException.class, e -> assertThat(e.errorCode).isEqualTo(XAException.XA_RBROLLBACK));
    assertThat(stub.stored()).isEmpty();
    assertThat(query(source, "select 1")).isEqualTo("1");
  }

  @Test
  void aLostControlConnectionFailsOneBranchAndIsReplaced() throws Exception {
    inBranch(xid, INSERT).commit(xid, true);
    stub.on(
        "xa_start",
        session -> {
          stub.on("xa_start", s -> {});
          session.fail(596, 21);
        });
    Xid next = new RandomXid();
    assertThatThrownBy(() -> inBranch(next, INSERT)).isInstanceOf(SQLException.class);
    Xid last = new RandomXid();
    inBranch(last, INSERT).commit(last, true);
    assertThat(stub.stored()).hasSize(2);
  }
}
