package io.cistern.bench;

import static java.util.Objects.requireNonNull;

import io.cistern.test.Database;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.DataSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** An application's requests, through Spring's transactions and Hibernate on their defaults. */
final class Requests implements AutoCloseable {
  private static final AtomicLong IDS = new AtomicLong(1);

  private final EntityManagerFactory factory;
  private final EntityManager entities;
  private final TransactionTemplate reading;
  private final TransactionTemplate writing;
  private final TransactionTemplate isolated;
  private int turn;

  Requests(DataSource pool) {
    LocalContainerEntityManagerFactoryBean bean = new LocalContainerEntityManagerFactoryBean();
    bean.setDataSource(pool);
    bean.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
    bean.setManagedTypes(PersistenceManagedTypes.of(Note.class.getName()));
    bean.afterPropertiesSet();
    factory = requireNonNull(bean.getObject());
    entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
    JpaTransactionManager manager = new JpaTransactionManager(factory);
    reading = new TransactionTemplate(manager);
    reading.setReadOnly(true);
    writing = new TransactionTemplate(manager);
    isolated = new TransactionTemplate(manager);
    isolated.setIsolationLevel(TransactionDefinition.ISOLATION_SERIALIZABLE);
  }

  static void createTable(Database database) {
    database.execute(
        "create table Note (id bigint primary key, body varchar(20))",
        "insert into Note values (1, 'first')");
  }

  /** Each kind of request that one thread repeats, by name. */
  Map<String, Runnable> kinds() {
    Map<String, Runnable> kinds = new LinkedHashMap<>();
    kinds.put("read-only find", this::find);
    kinds.put("insert", this::insert);
    kinds.put("four finds to one insert", this::mixed);
    kinds.put("own isolation level", () -> isolated.executeWithoutResult(status -> findNote()));
    kinds.put("no statement", () -> writing.executeWithoutResult(status -> {}));
    return kinds;
  }

  private void find() {
    reading.executeWithoutResult(status -> findNote());
  }

  private void findNote() {
    requireNonNull(entities.find(Note.class, 1L));
  }

  private void insert() {
    Note note = new Note();
    note.id = IDS.incrementAndGet();
    writing.executeWithoutResult(status -> entities.persist(note));
  }

  private void mixed() {
    if (++turn % 5 == 0) {
      insert();
    } else {
      find();
    }
  }

  /** Two transactions around a pause, under one entity manager, as Spring's web filter arranges. */
  void withSessionInView(Duration pause) {
    try (EntityManager inView = factory.createEntityManager()) {
      TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(inView));
      find();
      inView.clear();
      Timing.pause(pause);
      find();
    } finally {
      TransactionSynchronizationManager.unbindResource(factory);
    }
  }

  @Override
  public void close() {
    factory.close();
  }
}
