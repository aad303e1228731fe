package io.cistern.servers.differential;

import io.cistern.servers.app.Sql;
import jakarta.batch.api.BatchProperty;
import jakarta.batch.api.chunk.AbstractItemReader;
import jakarta.batch.api.chunk.AbstractItemWriter;
import jakarta.batch.operations.JobOperator;
import jakarta.batch.runtime.BatchRuntime;
import jakarta.batch.runtime.BatchStatus;
import jakarta.enterprise.context.Dependent;
import jakarta.inject.Inject;
import jakarta.inject.Named;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;

/** Jakarta Batch jobs that copy each item under a new name, in chunks of two. */
public class BatchCases extends Cases {
  private static final Set<BatchStatus> RUNNING =
      EnumSet.of(BatchStatus.STARTING, BatchStatus.STARTED);

  @Case(returns = "COMPLETED", stores = "a a2 b b2 c c2", on = "wildfly")
  public Object copyWithJberetsReaderAndWriter() throws Exception {
    insert("a", "b", "c");
    return run("jberet");
  }

  @Case(returns = "COMPLETED", stores = "a a2 b b2 c c2", ownDiffers = "liberty")
  public Object copyWithConnectionsFromOpen() throws Exception {
    insert("a", "b", "c");
    return run("portable");
  }

  /** The second chunk writes c2, and then fails on d2. */
  @Case(returns = "FAILED", stores = "a a2 b b2 c d d2", ownDiffers = "wildfly|liberty")
  public Object aChunkThatFailsIsRolledBack() throws Exception {
    insert("a", "b", "c", "d", "d2");
    return run("portable");
  }

  private BatchStatus run(String job) {
    Properties parameters = new Properties();
    parameters.setProperty("source", "jdbc/" + name);
    JobOperator operator = BatchRuntime.getJobOperator();
    long id = operator.start(job, parameters);
    for (int i = 0;
        i < 3000 && RUNNING.contains(operator.getJobExecution(id).getBatchStatus());
        i++) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
    }
    return operator.getJobExecution(id).getBatchStatus();
  }

  @Named("reader")
  @Dependent
  public static class Reader extends AbstractItemReader {
    @Inject @BatchProperty String source;
    private Connection connection;
    private ResultSet rows;

    @Override
    public void open(Serializable checkpoint) throws SQLException {
      connection = Sql.<DataSource>lookUp(source).getConnection();
      rows =
          connection
              .createStatement(
                  ResultSet.TYPE_FORWARD_ONLY,
                  ResultSet.CONCUR_READ_ONLY,
                  ResultSet.HOLD_CURSORS_OVER_COMMIT)
              .executeQuery(SELECT);
    }

    @Override
    public Object readItem() throws SQLException {
      return rows.next() ? rows.getString(1) : null;
    }

    @Override
    public void close() throws SQLException {
      connection.close();
    }
  }

  @Named("writer")
  @Dependent
  public static class Writer extends AbstractItemWriter {
    @Inject @BatchProperty String source;
    private Connection connection;
    private PreparedStatement statement;

    @Override
    public void open(Serializable checkpoint) throws SQLException {
      connection = Sql.<DataSource>lookUp(source).getConnection();
      statement = connection.prepareStatement(INSERT);
    }

    @Override
    public void writeItems(List<Object> items) throws SQLException {
      for (Object item : items) {
        insert(statement, item + "2");
      }
    }

    @Override
    public void close() throws SQLException {
      connection.close();
    }
  }
}
