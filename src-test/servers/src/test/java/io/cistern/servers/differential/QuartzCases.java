package io.cistern.servers.differential;

import io.cistern.servers.app.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.utils.ConnectionProvider;
import org.quartz.utils.DBConnectionManager;

/** Quartz with its jobs in the database, which its own threads also use. */
public class QuartzCases extends Cases {
  private static final BlockingQueue<String> FIRED = new LinkedBlockingQueue<>();

  public static class Announce implements Job {
    @Override
    public void execute(JobExecutionContext context) {
      FIRED.add(context.getJobDetail().getKey().getName());
    }
  }

  @Case(returns = "[1, kept]", stores = "kept", ownDiffers = "payara.*postgres_xa")
  public Object aJobIsScheduledOnlyIfItsTransactionCommits() throws Exception {
    Scheduler scheduler = scheduler();
    try {
      rollBack(() -> schedule(scheduler, "dropped"));
      commit(() -> schedule(scheduler, "kept"));
      String stored = Sql.run(source, "select count(*) from QRTZ_TRIGGERS");
      scheduler.start();
      return List.of(stored, String.valueOf(FIRED.poll(1, TimeUnit.MINUTES)));
    } finally {
      scheduler.shutdown(true);
    }
  }

  private void schedule(Scheduler scheduler, String job) throws Exception {
    insert(job);
    scheduler.scheduleJob(
        JobBuilder.newJob(Announce.class).withIdentity(job).build(),
        TriggerBuilder.newTrigger().startNow().build());
  }

  private Scheduler scheduler() throws SchedulerException {
    DBConnectionManager.getInstance()
        .addConnectionProvider(
            name,
            new ConnectionProvider() {
              @Override
              public Connection getConnection() throws SQLException {
                return source.getConnection();
              }

              @Override
              public void initialize() {}

              @Override
              public void shutdown() {}
            });
    String stores = "org.quartz.impl.jdbcjobstore.";
    Properties properties = new Properties();
    Map.of(
            "scheduler.instanceName",
            name,
            "threadPool.threadCount",
            "1",
            "jobStore.class",
            stores + "JobStoreCMT",
            "jobStore.driverDelegateClass",
            stores + (isPostgres() ? "PostgreSQLDelegate" : "StdJDBCDelegate"),
            "jobStore.dataSource",
            name,
            "jobStore.nonManagedTXDataSource",
            name)
        .forEach((key, value) -> properties.setProperty("org.quartz." + key, value));
    return new StdSchedulerFactory(properties).getScheduler();
  }
}
