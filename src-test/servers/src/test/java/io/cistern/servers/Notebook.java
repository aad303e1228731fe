package io.cistern.servers;

import io.cistern.jdbc.ReadOnlyScope;
import io.cistern.servers.app.Sql;
import jakarta.enterprise.context.Dependent;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import jakarta.transaction.Status;
import jakarta.transaction.UserTransaction;
import java.util.function.Supplier;

/** Writes and reads notes through JPA. Each answer ends with the port of the database's server. */
@Dependent
public class Notebook {
  @PersistenceContext(unitName = "notes")
  private EntityManager entities;

  public String write(String name) throws Exception {
    return inTransaction(
        () -> {
          entities.persist(new Note(name));
          entities.flush();
          return "stored";
        });
  }

  public String read(String name) throws Exception {
    try (ReadOnlyScope unused = ReadOnlyScope.open()) {
      return inTransaction(() -> entities.find(Note.class, name) == null ? "missing" : "found");
    }
  }

  private String inTransaction(Supplier<String> work) throws Exception {
    UserTransaction transaction = Sql.transaction();
    transaction.begin();
    try {
      String answer =
          work.get()
              + " on "
              + entities.createNativeQuery("select current_setting('port')").getSingleResult();
      transaction.commit();
      return answer;
    } finally {
      if (transaction.getStatus() != Status.STATUS_NO_TRANSACTION) {
        transaction.rollback();
      }
    }
  }
}
