package io.cistern.servers;

import io.cistern.servers.app.Sql;
import jakarta.ejb.Stateless;
import jakarta.ejb.TransactionAttribute;
import jakarta.ejb.TransactionAttributeType;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import java.sql.SQLException;
import java.util.concurrent.Callable;

/** Container-managed transactions. */
@Stateless
public class Beans {
  @PersistenceContext private EntityManager entities;

  public <T> T required(Callable<T> work) throws Exception {
    return work.call();
  }

  @TransactionAttribute(TransactionAttributeType.REQUIRES_NEW)
  public <T> T requiresNew(Callable<T> work) throws Exception {
    return work.call();
  }

  @TransactionAttribute(TransactionAttributeType.NOT_SUPPORTED)
  public <T> T notSupported(Callable<T> work) throws Exception {
    return work.call();
  }

  /** Stores a note through JPA, and returns how many of that name plain JDBC then sees. */
  public String persist(String name) throws SQLException {
    entities.persist(new Note(name));
    entities.flush();
    return Sql.run(Sql.pool("pg"), "select count(*) from notes where name = '" + name + "'");
  }

  /** Leaves the insert to the flush at commit. */
  public void persistLate(String name) {
    entities.persist(new Note(name));
  }

  public boolean exists(String name) {
    return entities.find(Note.class, name) != null;
  }
}
