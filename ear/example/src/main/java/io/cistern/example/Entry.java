package io.cistern.example;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

/** One message in the guestbook. */
@Entity
@Table(name = "guestbook")
public class Entry {
  static final int LONGEST = 200;

  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  @SuppressWarnings("unused") // JPA sets it and sorts by it.
  private long id;

  private String message = "";

  protected Entry() {}

  Entry(String message) {
    this.message = message;
  }

  String message() {
    return message;
  }
}
