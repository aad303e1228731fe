package io.cistern.servers.differential;

import io.cistern.servers.app.Sql;
import jakarta.persistence.EntityManager;
import jakarta.persistence.LockModeType;
import jakarta.persistence.TypedQuery;
import java.util.List;

/** The server's JPA provider: Hibernate on WildFly, and EclipseLink elsewhere. */
public class JpaCases extends Cases {
  @Case(returns = "[[a], 2]", stores = "a b c")
  public Object mixEntitiesAndJdbc() throws Exception {
    transaction.begin();
    entities().persist(new Item("a"));
    entities().flush();
    List<String> seen = names();
    insert("b");
    int count = all().getResultList().size();
    entities().persist(new Item("c"));
    transaction.commit();
    rollBack(
        () -> {
          entities().persist(new Item("d"));
          entities().flush();
        });
    return List.of(seen, count);
  }

  @Case(returns = "rolled back", stores = "b")
  public Object loseAnOptimisticLock() throws Exception {
    commit(() -> entities().persist(new Item("a")));
    transaction.begin();
    Item stale = all().getSingleResult();
    calls.requiresNew(() -> Sql.run(source, "update items set name = 'b', version = 7"));
    stale.setName("c");
    return attempt(transaction::commit);
  }

  @Case(returns = "refused", stores = "b")
  public Object holdAPessimisticLock() throws Exception {
    commit(() -> entities().persist(new Item("a")));
    transaction.begin();
    all().setLockMode(LockModeType.PESSIMISTIC_WRITE).getSingleResult().setName("b");
    String rival =
        calls.notSupported(
            () -> attempt(() -> Sql.run(source, "select id from items for update nowait")));
    transaction.commit();
    return rival;
  }

  @Case(stores = "a2 b2")
  public void changeEntitiesFromAStream() throws Exception {
    insert("a", "b");
    commit(
        () ->
            all()
                .getResultStream()
                .forEach(
                    item -> {
                      item.setName(item.getName() + "2");
                      entities().flush();
                    }));
  }

  @Case(returns = "a", stores = "b")
  public Object keepAnEntityManagerThroughSeveralTransactions() throws Exception {
    insert("a");
    try (EntityManager kept = entities().getEntityManagerFactory().createEntityManager()) {
      Item item = kept.createQuery("select i from Item i", Item.class).getSingleResult();
      String before = item.getName();
      item.setName("b");
      commit(kept::joinTransaction);
      rollBack(
          () -> {
            kept.joinTransaction();
            kept.createQuery("delete from Item").executeUpdate();
          });
      return before;
    }
  }

  private TypedQuery<Item> all() {
    return entities().createQuery("select i from Item i order by i.name", Item.class);
  }

  private EntityManager entities() {
    return Sql.lookUp("java:comp/env/" + name);
  }
}
