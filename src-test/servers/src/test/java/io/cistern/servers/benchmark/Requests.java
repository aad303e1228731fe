package io.cistern.servers.benchmark;

import io.cistern.servers.Note;
import io.cistern.servers.app.Sql;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import jakarta.transaction.Transactional;
import jakarta.transaction.UserTransaction;
import java.util.concurrent.TimeUnit;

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
    long limit = TimeUnit.MILLISECONDS.toNanos(Long.parseLong(millis));
    long start = System.nanoTime();
    int runs = 0;
    for (; System.nanoTime() - start < limit; runs++) {
      transaction.begin();
      read(unit);
      transaction.commit();
    }
    return (System.nanoTime() - start) / 1000.0 / runs;
  }

  @Transactional
  public String find(String unit) {
    return read(unit);
  }

  private String read(String unit) {
    return (unit.equals("own") ? own : cistern).find(Note.class, "hello").name();
  }
}
