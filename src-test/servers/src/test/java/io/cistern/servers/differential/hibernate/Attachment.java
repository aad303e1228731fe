package io.cistern.servers.differential.hibernate;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Lob;
import jakarta.persistence.Table;
import java.sql.Blob;
import java.sql.Clob;

@Entity
@Table(name = "attachments")
public class Attachment {
  @Id int id;
  String name;
  @Lob Blob bytes;
  @Lob Clob notes;
}
