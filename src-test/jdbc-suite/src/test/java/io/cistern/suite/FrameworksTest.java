package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.Lob;
import jakarta.persistence.PersistenceConfiguration;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

class FrameworksTest extends PoolFixture {
  FrameworksTest() {
    super(postgres());
  }

  @Test
  void springsTemplateAndTransactionManagerRun() {
    start("poolPreparedStatements=true");
    String table = newTable();
    JdbcTemplate jdbc = new JdbcTemplate(pool);
    TransactionTemplate transaction =
        new TransactionTemplate(new DataSourceTransactionManager(pool));
    transaction.setIsolationLevel(TransactionDefinition.ISOLATION_SERIALIZABLE);
    transaction.setTimeout(30);
    transaction.executeWithoutResult(
        status ->
            jdbc.batchUpdate(
                "insert into " + table + " values (?)",
                List.of(new Object[] {1}, new Object[] {2})));
    transaction.executeWithoutResult(
        status -> {
          jdbc.update("insert into " + table + " values (?)", 4);
          status.setRollbackOnly();
        });
    assertThat(jdbc.queryForObject("select sum(a) from " + table, Integer.class)).isEqualTo(3);
    assertThat(jdbc.queryForObject("show transaction_isolation", String.class))
        .isEqualTo("read committed");
    assertThat(
            List.of(
                mbean.getCreatedCount(), mbean.getSessionResetCount(), (long) mbean.getNumActive()))
        .containsExactly(1L, 0L, 0L);
  }

  @Entity(name = "Note")
  public static class Note {
    @Id @GeneratedValue Long id;
    @Lob String body;
    Integer[] marks;
  }

  @Test
  void hibernateRunsWithoutResetsOnADataSourceClass() {
    start(
        "dataSourceClassName=org.postgresql.ds.PGSimpleDataSource",
        "dataSource.applicationName=notes");
    try (EntityManagerFactory factory =
        new PersistenceConfiguration("notes")
            .managedClass(Note.class)
            .property("jakarta.persistence.nonJtaDataSource", pool)
            .property(PersistenceConfiguration.SCHEMAGEN_DATABASE_ACTION, "drop-and-create")
            .createEntityManagerFactory()) {
      mbean.resetStatistics();
      Note note = new Note();
      note.body = "text";
      note.marks = new Integer[] {1, 2};
      factory.runInTransaction(manager -> manager.persist(note));
      assertThat(factory.<Note>callInTransaction(manager -> manager.find(Note.class, note.id)))
          .usingRecursiveComparison()
          .isEqualTo(note);
    }
    assertThat(mbean.getSessionResetCount()).isZero();
    assertThat(mbean.getNumActive()).isZero();
  }

  @Test
  void flywayMigratesAndLeavesNothingOnTheConnections(@TempDir Path scripts) throws Exception {
    Files.writeString(
        scripts.resolve("V1__first.sql"),
        "create table migrated (a int); set lock_timeout = 5; insert into migrated values (1);");
    start("maxTotal=2");
    assertThat(
            Flyway.configure()
                .dataSource(pool)
                .schemas("flyway")
                .locations("filesystem:" + scripts)
                .load()
                .migrate()
                .migrationsExecuted)
        .isEqualTo(1);
    try (Connection one = pool.getConnection();
        Connection two = pool.getConnection()) {
      for (Connection connection : List.of(one, two)) {
        assertThat(
                query(
                    connection,
                    "select a || current_setting('lock_timeout') || current_schema from flyway.migrated"))
            .isEqualTo("10public");
      }
    }
  }
}
