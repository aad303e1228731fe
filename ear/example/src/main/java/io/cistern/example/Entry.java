package io.cistern.example;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.util.UUID;

/** One message in the guestbook. */
@Entity
@Table(name = "guestbook")
public class Entry {
  static final int LONGEST = 200;

  @Id
  @SuppressWarnings("unused") // JPA reads this field.
  private String id = UUID.randomUUID().toString();

  @SuppressWarnings("unused") // JPA sorts by this field.
  private long signed = System.currentTimeMillis();

  private String message = "";

  protected Entry() {}

  Entry(String message) {
    this.message = message;
  }

  String message() {
    return message;
  }
}
