package io.cistern.bench;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** The entity that the requests read and write. */
@Entity
public class Note {
  @Id long id;
  String body = "note";
}
