package io.cistern.suite;

class H2OutageTest extends OutageContract {
  H2OutageTest() {
    super(h2());
    // The first login makes the database, and its user the administrator.
    database.execute("select 1");
  }

  @Override
  void createUser(String name, String password) {
    database.execute("create user " + name + " password '" + password + "' admin");
  }

  @Override
  void changePassword(String name, String password) {
    database.execute("alter user " + name + " set password '" + password + "'");
  }
}
