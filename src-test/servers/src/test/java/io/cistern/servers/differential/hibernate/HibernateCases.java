package io.cistern.servers.differential.hibernate;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cistern.servers.app.Sql;
import io.cistern.servers.differential.Case;
import io.cistern.servers.differential.Cases;
import jakarta.persistence.EntityManager;
import java.util.List;
import javax.sql.rowset.serial.SerialBlob;
import javax.sql.rowset.serial.SerialClob;

/** Hibernate closes its handle after each statement, and keeps the LOBs that it has read. */
public class HibernateCases extends Cases {
  /** WildFly Preview's Hibernate cannot bind these Clobs for MariaDB, on any data source. */
  private static final String RUNS = "wildfly/|wildfly-preview/postgres";

  @Case(returns = "[5, bytes, notes]", on = RUNS, ownDiffers = "postgres_xa")
  public Object readAnEntitysLobs() throws Exception {
    store(1);
    transaction.begin();
    return contentOf(entities().find(Attachment.class, 1));
  }

  @Case(returns = "[new, [5, bytes, notes]]", on = RUNS, ownDiffers = "postgres_xa")
  public Object renameAnEntityThatHasLobs() throws Exception {
    store(2);
    commit(() -> entities().find(Attachment.class, 2).name = "new");
    transaction.begin();
    Attachment found = entities().find(Attachment.class, 2);
    return List.of(found.name, contentOf(found));
  }

  private void store(int id) throws Exception {
    Attachment attachment = new Attachment();
    attachment.id = id;
    attachment.bytes = new SerialBlob("bytes".getBytes(UTF_8));
    attachment.notes = new SerialClob("notes".toCharArray());
    commit(() -> entities().persist(attachment));
  }

  private static List<Object> contentOf(Attachment attachment) throws Exception {
    return List.of(
        attachment.bytes.length(),
        new String(attachment.bytes.getBinaryStream().readAllBytes(), UTF_8),
        attachment.notes.getSubString(1, 5));
  }

  private EntityManager entities() {
    return Sql.lookUp("java:comp/env/" + name);
  }
}
