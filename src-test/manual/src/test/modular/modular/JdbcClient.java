package modular;

import io.cistern.Credentials;
import io.cistern.jdbc.CisternDataSource;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.Statement;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;

/** Takes a URL, a user name and a password, and prints what a pool for that database does. */
public final class JdbcClient {
  public static void main(String[] arguments) throws Exception {
    Login.login = new Credentials(arguments[1], arguments[2]);
    try (Recording recording = new Recording();
        CisternDataSource pool = new CisternDataSource()) {
      recording.start();
      CisternDataSource.class.getMethod("setUrl", String.class).invoke(pool, arguments[0]);
      pool.setPoolName("orders");
      pool.setMaxTotal(1);
      pool.setCredentialsProvider(Login.class.getName());
      try (Connection connection = pool.getConnection();
          Statement statement = connection.createStatement()) {
        Method getMetaData = connection.getClass().getMethod("getMetaData");
        Object about = getMetaData.invoke(connection);
        System.out.println("reflection: " + ((DatabaseMetaData) about).getDatabaseProductName());
        statement.execute("create table note (id int)");
        statement.execute("insert into note values (1)");
        // The pool has to ask the driver about this transaction, and roll it back.
        statement.execute("begin");
        statement.execute("insert into note values (2)");
      }
      try (Connection connection = pool.getConnection();
          ResultSet rows = connection.prepareStatement("select count(*) from note").executeQuery()) {
        rows.next();
        System.out.println("rows: " + rows.getInt(1));
      }
      System.out.println("opened: " + Jmx.manage("orders").getCreatedCount());

      Path file = Path.of("events.jfr");
      recording.dump(file);
      boolean recorded =
          RecordingFile.readAllEvents(file).stream()
              .anyMatch(event -> event.getEventType().getName().equals("io.cistern.Connect"));
      System.out.println("recorded: " + recorded);
    }
  }
}
