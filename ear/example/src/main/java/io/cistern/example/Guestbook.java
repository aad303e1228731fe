package io.cistern.example;

import jakarta.enterprise.context.ApplicationScoped;
import jakarta.inject.Inject;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import jakarta.transaction.Transactional;
import java.util.stream.Collectors;

/** Reads and writes entries. Nothing here knows which pool is underneath. */
@ApplicationScoped
@SuppressWarnings("NullAway.Init")
public class Guestbook {
  @PersistenceContext private EntityManager entities;
  @Inject private Cache cache;

  @Transactional
  public void sign(String message) {
    entities.persist(new Entry(message));
    cache.dropAtCommit();
  }

  /** Returns the newest messages, one on each line. */
  public String latest() {
    return cache.get(
        () ->
            entities
                .createQuery("select e from Entry e order by e.signed desc", Entry.class)
                .setMaxResults(30)
                .getResultList()
                .stream()
                .map(Entry::message)
                .collect(Collectors.joining("\n")));
  }
}
