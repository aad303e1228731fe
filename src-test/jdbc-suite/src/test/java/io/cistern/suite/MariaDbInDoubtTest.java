package io.cistern.suite;

class MariaDbInDoubtTest extends InDoubtContract {
  MariaDbInDoubtTest() {
    super(mariaDb());
  }
}
