package io.cistern.servers.differential;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.TransactionFactory;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.apache.ibatis.transaction.managed.ManagedTransactionFactory;
import org.flywaydb.core.Flyway;

/** MyBatis and Flyway. */
public class LibraryCases extends Cases {
  public interface Mapper {
    @Select(SELECT)
    List<String> names();

    @Insert("insert into items (name) values (#{name})")
    void add(String name);
  }

  @Case(returns = "[[], [a]]", stores = "a")
  public Object oneMyBatisSessionSelectsAndThenJoinsTransactions() throws Exception {
    try (SqlSession session = session(new ManagedTransactionFactory(), ExecutorType.REUSE)) {
      Mapper mapper = session.getMapper(Mapper.class);
      List<String> before = mapper.names();
      commit(() -> mapper.add("a"));
      rollBack(() -> mapper.add("b"));
      return List.of(before, mapper.names());
    }
  }

  @Case(stores = "a b")
  public void myBatisBatchesInItsOwnTransactions() {
    try (SqlSession session = session(new JdbcTransactionFactory(), ExecutorType.BATCH)) {
      Mapper mapper = session.getMapper(Mapper.class);
      mapper.add("a");
      mapper.add("b");
      session.commit();
      mapper.add("c");
      session.flushStatements();
    }
  }

  private SqlSession session(TransactionFactory transactions, ExecutorType executor) {
    Configuration configuration = new Configuration(new Environment(name, transactions, source));
    configuration.addMapper(Mapper.class);
    return new SqlSessionFactoryBuilder().build(configuration).openSession(executor);
  }

  @Case(returns = "[2, 0]", stores = "a")
  public Object flywayMigrates() throws Exception {
    Path folder = Files.createTempDirectory("migrations");
    List<Path> files =
        List.of(
            Files.writeString(folder.resolve("V2__table.sql"), "create table migrated (n int)"),
            Files.writeString(folder.resolve("V3__row.sql"), INSERT.replace("?", "'a'")));
    try {
      Flyway flyway =
          Flyway.configure()
              .dataSource(source)
              .locations("filesystem:" + folder)
              .baselineOnMigrate(true)
              .load();
      return List.of(flyway.migrate().migrationsExecuted, flyway.migrate().migrationsExecuted);
    } finally {
      for (Path file : files) {
        Files.delete(file);
      }
      Files.delete(folder);
    }
  }
}
