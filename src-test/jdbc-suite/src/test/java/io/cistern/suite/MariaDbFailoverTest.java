package io.cistern.suite;

class MariaDbFailoverTest extends FailoverContract {
  MariaDbFailoverTest() {
    super(mariaDbPair());
  }
}
