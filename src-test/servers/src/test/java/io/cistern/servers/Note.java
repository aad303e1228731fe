package io.cistern.servers;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

@Entity
@Table(name = "notes")
public class Note {
  static final String TABLE = "create table notes (name varchar(80) primary key)";

  @Id private String name;

  protected Note() {}

  public Note(String name) {
    this.name = name;
  }

  public String name() {
    return name;
  }
}
