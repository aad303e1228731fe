package io.cistern.servers.benchmark;

import io.cistern.servers.Note;
import io.cistern.servers.app.Sql;
import io.cistern.test.TimedLoop;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import jakarta.transaction.Transactional;
import jakarta.transaction.UserTransaction;

/** One JPA read in a transaction, through either pool. */
@ApplicationScoped
public class Requests {
  @PersistenceContext(unitName = "cistern")
  private EntityManager cistern;

  @PersistenceContext(unitName = "own")
  private EntityManager own;

  /** Repeats the transaction for a time, and returns the microseconds that it took each time. */
  public double time(String unit, String millis) throws Exception {
    UserTransaction transaction = Sql.transaction();
    TimedLoop.Work<Exception> find =
        () -> {
          transaction.begin();
          read(unit);
          transaction.commit();
        };
    return TimedLoop.nanosPerRun(Long.parseLong(millis), find) / 1000;
  }

  @Transactional
  public String find(String unit) {
    return read(unit);
  }

  private String read(String unit) {
    return (unit.equals("own") ? own : cistern).find(Note.class, "hello").name();
  }
}
