package io.cistern.servers.differential;

import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.IsolationLevelDataSourceAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Spring's transaction managers on a data source from JNDI. */
public class SpringCases extends Cases {
  @Case(returns = "[a, b]", stores = "a")
  public Object commitAndRollBackThroughJta() {
    TransactionTemplate template = new TransactionTemplate(jta());
    template.executeWithoutResult(status -> jdbc().update(INSERT, "a"));
    return template.execute(
        status -> {
          jdbc().update(INSERT, "b");
          status.setRollbackOnly();
          return jdbc().queryForList(SELECT, String.class);
        });
  }

  /** Liberty does not give Spring its transaction manager. */
  @Case(stores = "b", on = "^(?!liberty)")
  public void suspendThroughJta() {
    nest(jta(), TransactionDefinition.PROPAGATION_REQUIRES_NEW, false);
  }

  @Case(stores = "a c")
  public void nestLocalTransactions() {
    nest(new DataSourceTransactionManager(source), TransactionDefinition.PROPAGATION_NESTED, true);
  }

  @Case(
      returns = "[serializable, on]",
      on = "postgres",
      changesTheSession = true,
      ownDiffers = "wildfly|(glassfish|payara|liberty).*_xa")
  public Object passTheIsolationAndReadOnlyModeThroughJta() {
    JtaTransactionManager manager = jta();
    manager.setAllowCustomIsolationLevels(true);
    IsolationLevelDataSourceAdapter adapter = new IsolationLevelDataSourceAdapter();
    adapter.setTargetDataSource(source);
    JdbcTemplate jdbc = new JdbcTemplate(adapter);
    TransactionTemplate template = new TransactionTemplate(manager);
    template.setIsolationLevel(TransactionDefinition.ISOLATION_SERIALIZABLE);
    template.setReadOnly(true);
    return template.execute(
        status ->
            List.of(
                jdbc.queryForObject("show transaction_isolation", String.class),
                jdbc.queryForObject("show transaction_read_only", String.class)));
  }

  /** Inserts a and c in an outer transaction and b in an inner one, and rolls one of them back. */
  private void nest(PlatformTransactionManager manager, int propagation, boolean innerFails) {
    TransactionTemplate inner = new TransactionTemplate(manager);
    inner.setPropagationBehavior(propagation);
    new TransactionTemplate(manager)
        .executeWithoutResult(
            outerStatus -> {
              jdbc().update(INSERT, "a");
              inner.executeWithoutResult(
                  innerStatus -> {
                    jdbc().update(INSERT, "b");
                    (innerFails ? innerStatus : outerStatus).setRollbackOnly();
                  });
              jdbc().update(INSERT, "c");
            });
  }

  private JdbcTemplate jdbc() {
    return new JdbcTemplate(source);
  }

  private static JtaTransactionManager jta() {
    JtaTransactionManager manager = new JtaTransactionManager();
    manager.afterPropertiesSet();
    return manager;
  }
}
