package io.cistern.servers.benchmark;

import io.cistern.servers.Note;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import jakarta.transaction.Transactional;

/** One JPA read in a transaction, through either pool. */
@ApplicationScoped
public class Requests {
  @PersistenceContext(unitName = "cistern")
  private EntityManager cistern;

  @PersistenceContext(unitName = "own")
  private EntityManager own;

  @Transactional
  public String find(String unit) {
    return (unit.equals("own") ? own : cistern).find(Note.class, "hello").name();
  }
}
